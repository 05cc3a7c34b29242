//! What `cargo xtask e2e` tells the tests.

/// The value of `FITOUT_E2E_NAME`.
#[track_caller]
pub fn get(name: &str) -> String {
    match std::env::var(format!("FITOUT_E2E_{name}")) {
        Ok(value) if !value.is_empty() => value,
        _ => panic!("FITOUT_E2E_{name} is not set. Run these tests with `cargo xtask e2e`."),
    }
}

/// The image of a controller, such as `region`.
pub fn controller_image(name: &str) -> String {
    format!("localhost/fitout-{name}:{}", get("IMAGE_TAG"))
}

pub fn stand_in_image() -> String {
    get("STAND_IN_IMAGE")
}

/// An image's name and its tag.
#[track_caller]
pub fn name_and_tag(image: &str) -> (&str, &str) {
    image.rsplit_once(':').unwrap_or_else(|| panic!("the image {image} has no tag"))
}
