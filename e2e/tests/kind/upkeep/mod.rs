//! What happens to workloads when something happens to the controllers.

mod leader;
mod releases;
mod workloads;
