//! Small files with the names, axis orders and quirks of PDEBench's. The facts here are stated
//! apart from the schemas, so that each is a check on the other.

use std::f64::consts::TAU;

use itertools::Itertools;
use ndarray::{Array1, ArrayD};

use super::study::{Study, array, artifact, ids};
use crate::support::Lab;

pub const SAMPLES: usize = 32;
/// Every prediction is the truth times this.
pub const GAIN: f64 = 1.015625;
const AXES: [&str; 3] = ["x", "y", "z"];

#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Tensor,
    Gas,
    Groups,
    Shards,
    Darcy,
}

#[derive(Clone)]
pub struct Release {
    pub object: String,
    file: String,
    storage: Storage,
    pub dimensions: usize,
    channels: usize,
    pub domain: [f64; 2],
    periodic: bool,
    horizon: f64,
    frames: usize,
    /// In time and in space.
    pub strides: [usize; 2],
    pub given: usize,
}

pub fn releases() -> Vec<Release> {
    use Storage::*;
    let line = Release {
        object: String::new(),
        file: String::new(),
        storage: Tensor,
        dimensions: 1,
        channels: 1,
        domain: [0.0, 1.0],
        periodic: true,
        horizon: 1.0,
        frames: 101,
        strides: [1, 1],
        given: 10,
    };
    let mut all = vec![];
    let mut add = |object: &str, file: &str, like: &Release| {
        all.push(Release { object: object.to_owned(), file: file.to_owned(), ..like.clone() });
    };
    let tag = |value: &str| value.replace('.', "_");
    let viscosity = |eta: &str| match eta.contains("e-") {
        true => "inviscid".to_owned(),
        false => format!("eta{}", tag(eta)),
    };

    let wave = Release { horizon: 2.0, frames: 201, strides: [5, 4], ..line.clone() };
    for beta in ["0.1", "0.4", "1.0", "4.0"] {
        let file = format!("1D_Advection_Sols_beta{beta}.hdf5");
        add(&format!("advection.beta{}", tag(beta)), &file, &wave);
    }
    for nu in ["0.001", "0.01", "0.1", "1.0"] {
        add(&format!("burgers.nu{}", tag(nu)), &format!("1D_Burgers_Sols_Nu{nu}.hdf5"), &wave);
    }
    let fisher = Release { strides: [1, 4], given: 5, ..line.clone() };
    for nu in ["0.5", "2.0"] {
        let object = format!("diffusion_reaction_1d.nu{}_rho1_0", tag(nu));
        add(&object, &format!("ReacDiff_Nu{nu}_Rho1.0.hdf5"), &fisher);
    }

    let column = Release { storage: Groups, periodic: false, horizon: 500.0, ..line.clone() };
    add("diffusion_sorption", "1D_diff-sorp_NA_NA.h5", &column);
    let basin = Release { dimensions: 2, domain: [-2.5, 2.5], horizon: 1.0, ..column };
    add("shallow_water", "2D_rdb_NA_NA.h5", &basin);
    let patterns = Release { channels: 2, domain: [-1.0, 1.0], horizon: 5.0, ..basin };
    add("diffusion_reaction_2d", "2D_diff-react_NA_NA.h5", &patterns);

    let gas = Release { storage: Gas, channels: 3, ..line.clone() };
    let ring = Release { domain: [-1.0, 1.0], strides: [5, 8], ..gas.clone() };
    for eta in ["0.01", "0.1", "1.e-8"] {
        let file = format!("1D_CFD_Rand_Eta{eta}_Zeta{eta}_periodic_Train.hdf5");
        add(&format!("compressible_1d.rand_{}", viscosity(eta)), &file, &ring);
    }
    let open = Release { periodic: false, ..ring };
    add("compressible_1d.rand_outflow", "1D_CFD_Rand_Eta1.e-8_Zeta1.e-8_trans_Train.hdf5", &open);
    let tube = Release { horizon: 0.4, frames: 81, ..open };
    add("compressible_1d.shock_outflow", "1D_CFD_Shock_Eta1.e-8_Zeta1.e-8_trans_Train.hdf5", &tube);
    let square = Release { dimensions: 2, channels: 4, frames: 21, strides: [1, 2], ..gas };
    let kinds = [
        ("Rand", "0.01", 128),
        ("Rand", "0.1", 128),
        ("Rand", "1e-08", 512),
        ("Turb", "1e-08", 512),
    ];
    for (mach, (start, eta, n)) in ["0.1", "1.0"].into_iter().cartesian_product(kinds) {
        let lineage = format!("{}_m{}_{}", start.to_lowercase(), tag(mach), viscosity(eta));
        let file = format!("2D_CFD_{start}_M{mach}_Eta{eta}_Zeta{eta}_periodic_{n}_Train.hdf5");
        add(&format!("compressible_2d.{lineage}"), &file, &square);
    }
    let cube = Release { dimensions: 3, channels: 5, ..square };
    for (start, mach) in [("Rand", "0.1"), ("Rand", "1.0"), ("Turb", "1.0")] {
        let file = format!("3D_CFD_{start}_M{mach}_Eta1e-08_Zeta1e-08_periodic_Train.hdf5");
        add(&format!("compressible_3d.{}_m{}", start.to_lowercase(), tag(mach)), &file, &cube);
    }

    let walled = Release { dimensions: 2, periodic: false, ..line };
    let tank =
        Release { storage: Shards, channels: 3, horizon: 0.06, frames: 13, ..walled.clone() };
    add("incompressible_2d", "ns_incom_inhom_2d_512", &tank);
    let darcy = Release { storage: Darcy, frames: 2, strides: [1, 2], given: 1, ..walled };
    for beta in ["0.01", "0.1", "1.0", "10.0", "100.0"] {
        let file = format!("2D_DarcyFlow_beta{beta}_Train.hdf5");
        add(&format!("darcy.beta{}", tag(beta)), &file, &darcy);
    }
    all
}

pub fn release(object: &str) -> Release {
    releases().into_iter().find(|release| release.object == object).unwrap()
}

impl Release {
    /// Along each space axis, as stored.
    pub fn cells(&self) -> usize {
        let strided = match (self.storage, self.dimensions) {
            (_, 3) => 3,
            // An extent over eight cells would hardly vary between samples.
            (Storage::Gas, 1) => 32,
            _ => 8,
        };
        strided * self.strides[1]
    }

    pub fn position(&self, cell: usize) -> f64 {
        let [low, high] = self.domain;
        low + (high - low) * (cell as f64 + 0.5) / self.cells() as f64
    }

    pub fn time(&self, frame: usize) -> f64 {
        self.horizon * frame as f64 / (self.frames - 1) as f64
    }

    /// The stored frames that the stride leaves.
    pub fn kept_frames(&self) -> Vec<usize> {
        (0..self.frames).step_by(self.strides[0]).collect()
    }

    /// A rising wave, different for each sample, channel and axis. As in the baselines, Darcy's
    /// permeability is frame 0 and its head frame 1.
    pub fn value(&self, sample: usize, channel: usize, frame: usize, cell: &[usize]) -> f32 {
        let draw = |root: f64| ((sample + 1) as f64 * root.sqrt()).fract();
        let progress = frame as f64 / (self.frames - 1) as f64;
        let along = cell.iter().zip([0.9, 0.37, 0.23]).map(|(&i, rate)| rate * i as f64);
        let phase = along.sum::<f64>() / self.cells() as f64 + draw(2.0) + 0.3 * progress;
        let wave = (0.6 + 0.2 * draw(3.0)) * (TAU * phase + channel as f64).sin();
        match self.storage {
            Storage::Darcy if frame == 0 => [0.1, 1.0][usize::from(wave > 0.0)],
            _ => (2.0 + channel as f64 + 0.3 * draw(5.0) + 2.0 * progress + wave) as f32,
        }
    }

    /// Writes the reference and one prediction, and restates the axes that are smaller here.
    pub fn write(&self, lab: &Lab, study: &mut Study) {
        let file = format!("data/{}", self.file);
        match self.storage {
            Storage::Tensor | Storage::Gas => self.write_stacked(lab, &file),
            Storage::Groups => self.write_groups(lab, &file),
            Storage::Shards => self.write_shards(lab, &file),
            Storage::Darcy => self.write_darcy(lab, &file),
        }
        self.write_prediction(lab);

        let unit = if self.object == "shallow_water" { " m" } else { "" };
        let ([low, high], seam) = (self.domain, if self.periodic { " periodic" } else { "" });
        let grid = format!("cells({low}{unit}, {high}{unit}, {}){seam}", self.cells());
        let space = AXES[..self.dimensions].iter().map(|axis| format!("axes.{axis} = '{grid}'"));
        let time =
            (self.storage == Storage::Shards).then(|| "axes.t = 'nodes(0, 0.06, 13)'".into());
        study.set(&self.object, &space.chain(time).join("\n"));
        study.set(&self.object, "split = { validation = 10, calibration = 19, evaluation = 3 }");
    }

    fn shape(&self, before: &[usize], after: &[usize]) -> Vec<usize> {
        [before, &vec![self.cells(); self.dimensions], after].concat()
    }

    fn positions(&self) -> Array1<f32> {
        (0..self.cells()).map(|cell| self.position(cell) as f32).collect()
    }

    fn times(&self, count: usize) -> Array1<f32> {
        (0..count).map(|frame| self.time(frame) as f32).collect()
    }

    fn write_stacked(&self, lab: &Lab, file: &str) {
        let names = match self.storage {
            Storage::Gas => &["density", "pressure", "Vx", "Vy", "Vz"][..self.channels],
            _ => &["tensor"],
        };
        for (channel, name) in names.iter().enumerate() {
            let shape = self.shape(&[SAMPLES, self.frames], &[]);
            let values = array(&shape, |i| self.value(i[0], channel, i[1], &i[2..]));
            match file.contains("1.e-8") {
                true => lab.dataset(file, name, &values.mapv(f64::from)),
                false => lab.dataset(file, name, &values),
            };
        }
        lab.dataset(file, "t-coordinate", &self.times(self.frames + 1));
        for axis in &AXES[..self.dimensions] {
            lab.dataset(file, &format!("{axis}-coordinate"), &self.positions());
        }
    }

    fn write_groups(&self, lab: &Lab, file: &str) {
        let (shape, last) = (self.shape(&[self.frames], &[self.channels]), self.dimensions + 1);
        for sample in 0..SAMPLES {
            let values = array(&shape, |i| self.value(sample, i[last], i[0], &i[1..last]));
            lab.dataset(file, &format!("{sample:04}/data"), &values);
            lab.dataset(file, &format!("{sample:04}/grid/t"), &self.times(self.frames));
            for axis in &AXES[..self.dimensions] {
                lab.dataset(file, &format!("{sample:04}/grid/{axis}"), &self.positions());
            }
        }
    }

    fn write_shards(&self, lab: &Lab, stem: &str) {
        for (place, shard) in SHARDS.into_iter().enumerate() {
            let file = format!("{stem}-{shard}.h5");
            let channels = |first: usize, count: usize| {
                array(&self.shape(&[4, self.frames], &[count]), |i| {
                    self.value(4 * place + i[0], first + i[4], i[1], &i[2..4])
                })
            };
            let force = array(&self.shape(&[4], &[2]), |_| 0.5_f32);
            lab.with_hdf5(&file, |file| {
                let compress = |name: &str, values: ArrayD<f32>| {
                    let chunk = [&[1, 1], &values.shape()[2..]].concat();
                    let builder = file.new_dataset_builder().chunk(chunk).shuffle().lzf();
                    builder.with_data(&values).create(name).unwrap();
                };
                compress("velocity", channels(0, 2));
                compress("particles", channels(2, 1));
                compress("force", force);
                compress("t", array(&[4, self.frames], |i| self.time(i[1]) as f32));
            });
        }
        let [original, copy] = [20, 21].map(|shard| lab.path(&format!("{stem}-{shard}.h5")));
        std::fs::copy(original, copy).unwrap();
    }

    fn write_darcy(&self, lab: &Lab, file: &str) {
        let permeability = array(&self.shape(&[SAMPLES], &[]), |i| self.value(i[0], 0, 0, &i[1..]));
        let head = array(&self.shape(&[SAMPLES, 1], &[]), |i| self.value(i[0], 0, 1, &i[2..]));
        lab.dataset(file, "nu", &permeability).dataset(file, "tensor", &head);
        lab.dataset(file, "x-coordinate", &self.positions());
        lab.dataset(file, "y-coordinate", &self.positions());
        if file.contains("beta0.") {
            lab.dataset(file, "t-coordinate", &self.times(10));
        }
    }

    /// As the baselines hold it: (sample, space, time, channel), on the strided grid.
    fn write_prediction(&self, lab: &Lab) {
        let (frames, [_, stride], time) = (self.kept_frames(), self.strides, 1 + self.dimensions);
        let space = vec![self.cells() / stride; self.dimensions];
        let shape = [&[SAMPLES], &space[..], &[frames.len(), self.channels]].concat();
        let values = array(&shape, |i| {
            let cell = i[1..time].iter().map(|cell| cell * stride).collect_vec();
            match i[time] < self.given {
                // Nothing may depend on a given frame of a prediction.
                true => f64::NAN,
                false => GAIN * f64::from(self.value(i[0], i[time + 1], frames[i[time]], &cell)),
            }
        });
        lab.dataset(&artifact(&self.object), "pred", &values);
        if self.storage == Storage::Shards {
            let rows = SHARDS.into_iter().cartesian_product(0..4);
            let names = rows.map(|(shard, row)| format!("{}-{shard}/{row}", self.file));
            lab.dataset(&artifact(&self.object), "sample", &ids(names));
        }
    }
}

/// Numeric order and alphabetical order differ for these.
const SHARDS: [usize; 8] = [0, 1, 2, 3, 10, 11, 20, 100];

/// The place in the reference of the sample with this id.
pub fn place(id: &str) -> usize {
    match id.rsplit_once('-').and_then(|(_, rest)| rest.split_once('/')) {
        Some((shard, row)) => {
            let shard = SHARDS.iter().position(|known| known.to_string() == shard).unwrap();
            4 * shard + row.parse::<usize>().unwrap()
        }
        None => id.parse().unwrap(),
    }
}
