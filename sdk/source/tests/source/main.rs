//! What needs no hub. Fetching is tested through the Addon.

mod packages;
