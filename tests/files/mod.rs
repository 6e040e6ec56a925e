//! One study, saved in each of the ways that people save files, gives the same verdicts or a
//! message that names the cause. `scripts/make_fixtures.py` writes the files.

mod damage;
mod folders;
mod plate;
mod refusals;
mod same;
mod stops;
mod tables;
