//! Renders charts with the real Helm.
