//! Keeps lists and quotations within the room that a status message has.

use fitout_sdk::ObjectId;

/// What leads from a held deletion to its command.
pub const CONFIRM: &str = ". If that is meant, run: ";

/// The command line of `fitout rollout VERB` for a roll-out.
pub fn command(verb: &str, rollout: &ObjectId) -> String {
    format!("fitout rollout {verb} -n {} {}", rollout.namespace(), rollout.name())
}

/// As many items as a message has room for, but at least one, and the number of the others.
pub fn first_few(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    const MOST: usize = 10;
    const ROOM: usize = 700;
    let mut items = items.into_iter().peekable();
    let mut list = items.next().unwrap_or_default();
    for _ in 1..MOST {
        let Some(item) = items.next_if(|item| list.len() + item.len() <= ROOM) else { break };
        list = format!("{list}{separator}{item}");
    }
    match items.count() {
        0 => list,
        more => format!("{list}{separator}and {more} more"),
    }
}

/// Someone else's message, short enough to quote.
pub fn excerpt(message: &str) -> String {
    shorten(message, 400)
}

pub fn shorten(message: &str, longest: usize) -> String {
    match message.trim_end_matches('.') {
        whole if whole.len() <= longest => whole.into(),
        long => format!("{}…", &long[..long.floor_char_boundary(longest)]),
    }
}
