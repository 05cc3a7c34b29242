//! What holds for any input. `FITOUT_SEED` draws other cases.

mod manifests;
mod masking;
