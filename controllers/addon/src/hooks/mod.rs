//! A chart's hooks. They are created directly, and are no part of the set that is kept applied.
//!
//! Each object says which run it is from, and nothing is deleted before the record says that it has ended. So after a
//! crash the cluster tells what has run.

mod event;
mod hook;
mod logs;
mod run;

pub use self::{event::Event, hook::has_hooks, run::Hooks};
