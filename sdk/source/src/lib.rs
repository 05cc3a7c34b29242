//! Fetches charts and Git folders, and stores them on the hub by content.
