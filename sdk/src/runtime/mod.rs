//! What keeps a process at work: the queue, the workers, the lease and the probes.

pub mod daemon;
mod due;
pub(crate) mod lease;
mod queue;
pub(crate) mod workers;
