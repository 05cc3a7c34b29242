//! What happens to workloads when something happens to the controllers.

mod leader;
mod previous_release;
mod releases;
mod workloads;
