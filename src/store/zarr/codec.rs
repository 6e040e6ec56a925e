//! Lends zarrs the decoders that HDF5 has here. Its own allocate whatever a damaged chunk claims,
//! and its Blosc needs a C++ compiler.

use std::any::Any;
use std::borrow::Cow;
use std::sync::{Arc, Once};

use zarrs::array::codec::api::{
    CodecRuntimePluginV2, CodecRuntimePluginV3, PartialDecoderCapability, PartialEncoderCapability,
    register_codec_v2, register_codec_v3,
};
use zarrs::array::{
    ArrayBytesRaw, BytesRepresentation, BytesToBytesCodecTraits, Codec, CodecError,
    CodecMetadataOptions, CodecOptions, CodecTraits, RecommendedConcurrency,
};
use zarrs::metadata::Configuration;
use zarrs::plugin::{ExtensionName, ZarrVersion};

use crate::chunks::{Filter, MOST_CHUNK_BYTES};

const FILTERS: [(&str, Filter); 6] = [
    ("blosc", Filter::Blosc),
    ("fletcher32", Filter::Fletcher32),
    ("gzip", Filter::Gzip),
    ("lz4", Filter::Lz4),
    ("zlib", Filter::Zlib),
    ("zstd", Filter::Zstandard),
];

pub(super) fn register() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        for (name, filter) in FILTERS {
            let is_it = move |found: &str| found.trim_start_matches("numcodecs.") == name;
            let codec = move || Ok(Codec::BytesToBytes(Arc::new(Decoder { name, filter })));
            register_codec_v2(CodecRuntimePluginV2::new(is_it, move |_| codec()));
            register_codec_v3(CodecRuntimePluginV3::new(is_it, move |_| codec()));
        }
    });
}

#[derive(Debug)]
struct Decoder {
    name: &'static str,
    filter: Filter,
}

impl BytesToBytesCodecTraits for Decoder {
    fn decode<'a>(
        &self,
        stored: ArrayBytesRaw<'a>,
        decoded: &BytesRepresentation,
        _: &CodecOptions,
    ) -> Result<ArrayBytesRaw<'a>, CodecError> {
        let most = decoded.size().map_or(MOST_CHUNK_BYTES, |size| size as usize);
        let bytes = self.filter.undo(&stored, most).map(Cow::Owned);
        bytes.map_err(|error| CodecError::Other(error.to_string()))
    }

    fn encode<'a>(
        &self,
        _: ArrayBytesRaw<'a>,
        _: &CodecOptions,
    ) -> Result<ArrayBytesRaw<'a>, CodecError> {
        Err(CodecError::Other("claimc writes no Zarr".to_owned()))
    }

    /// A filter can make noise a little larger.
    fn encoded_representation(&self, decoded: &BytesRepresentation) -> BytesRepresentation {
        let bounded = |size: u64| BytesRepresentation::BoundedSize(size + size / 16 + 1024);
        decoded.size().map_or(BytesRepresentation::UnboundedSize, bounded)
    }

    fn recommended_concurrency(
        &self,
        _: &BytesRepresentation,
    ) -> Result<RecommendedConcurrency, CodecError> {
        Ok(RecommendedConcurrency::new_maximum(1))
    }

    fn into_dyn(self: Arc<Self>) -> Arc<dyn BytesToBytesCodecTraits> {
        self
    }
}

impl CodecTraits for Decoder {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn configuration(&self, _: ZarrVersion, _: &CodecMetadataOptions) -> Option<Configuration> {
        Some(Configuration::default())
    }

    fn partial_decoder_capability(&self) -> PartialDecoderCapability {
        PartialDecoderCapability { partial_read: false, partial_decode: false }
    }

    fn partial_encoder_capability(&self) -> PartialEncoderCapability {
        PartialEncoderCapability { partial_encode: false }
    }
}

impl ExtensionName for Decoder {
    fn name(&self, _: ZarrVersion) -> Option<Cow<'static, str>> {
        Some(self.name.into())
    }
}
