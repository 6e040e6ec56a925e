//! Whether the cells of a surface all run the same way round.

use super::stored::StoredMesh;
use super::vector::Vector;

/// Whether two neighbours, with no third, go the same way along the border between them.
pub(super) fn is_mixed(mesh: &StoredMesh) -> bool {
    // Points go by their coordinates, since a file may repeat them for each cell.
    let hash = |point: &Vector| point.iter().fold(1, |hash, it| mix(hash ^ (it + 0.0).to_bits()));
    let hashes: Vec<u64> = mesh.points.iter().map(hash).collect();
    // On a sound closed surface the borders cancel, which spares sorting them.
    let mut sum = 0_u64;
    each_border(mesh, &hashes, |border, is_forwards| {
        sum = sum.wrapping_add(if is_forwards { border } else { border.wrapping_neg() })
    });
    let mut borders = vec![];
    if sum != 0 {
        each_border(mesh, &hashes, |it, is_forwards| {
            borders.push(it << 1 | u64::from(is_forwards))
        });
    }
    borders.sort_unstable();
    borders.chunk_by(|a, b| a >> 1 == b >> 1).any(|alike| matches!(alike, [a, b] if a == b))
}

/// The ends of each segment, or the edges of each polygon, as a hash and a direction.
fn each_border(mesh: &StoredMesh, hashes: &[u64], mut meet: impl FnMut(u64, bool)) {
    for (cell, kind) in mesh.cells.types.iter().enumerate() {
        let mut room = [0; 8];
        let corners = kind.in_order(mesh.cells.of(cell), &mut room);
        let Some(&last) = corners.last().filter(|_| kind.dimension() == mesh.dimension) else {
            continue;
        };
        let mut from = hashes[last as usize];
        for (at, to) in corners.iter().map(|&corner| hashes[corner as usize]).enumerate() {
            match mesh.dimension {
                _ if from == to => {}
                1 => meet(to, at == 0),
                _ => meet(mix(from.wrapping_add(to)), from < to),
            }
            from = to;
        }
    }
}

/// The finishing step of SplitMix64.
#[inline]
fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
