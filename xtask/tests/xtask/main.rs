//! The charts, images, monitoring and docs, against the real programs that consume them.

mod alerts;
mod backup;
mod charts;
mod credential_plugins;
mod docs;
mod e2e;
mod guarantees;
mod images;
mod layers;
mod prometheus;
mod release;
mod releases;
mod take_over;
mod traces;
mod values;
mod workspace;
