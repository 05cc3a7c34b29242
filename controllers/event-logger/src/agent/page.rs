//! Takes the items out of a JSON list as it arrives, for a page of 500 Events can be hundreds of megabytes.

/// Divides the bytes of a list, such as `{"metadata": {}, "items": [{}, {}]}`, into its items and the rest.
#[derive(Default)]
pub struct Splitter {
    depth: usize,
    in_items: bool,
    in_string: bool,
    is_escaped: bool,
    item: Vec<u8>,
    rest: Vec<u8>,
}

impl Splitter {
    /// Takes bytes up to the end of the next item. Returns how many, and the item if it is whole.
    pub fn take(&mut self, bytes: &[u8]) -> (usize, Option<Vec<u8>>) {
        for (index, &byte) in bytes.iter().enumerate() {
            let (depth_before, was_in_items) = (self.depth, self.in_items);
            self.step(byte);
            if !(was_in_items && self.in_items) {
                self.rest.push(byte);
            } else if depth_before.max(self.depth) > 2 {
                self.item.push(byte);
                if self.depth == 2 {
                    return (index + 1, Some(std::mem::take(&mut self.item)));
                }
            }
        }
        (bytes.len(), None)
    }

    /// The list with no items. It is valid JSON only if the list came whole.
    pub fn rest(&self) -> &[u8] {
        &self.rest
    }

    fn step(&mut self, byte: u8) {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' => self.is_escaped = self.in_string,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => {}
            b'{' | b'[' => {
                self.depth += 1;
                self.in_items |= self.depth == 2 && byte == b'[';
            }
            b'}' | b']' => {
                self.depth = self.depth.saturating_sub(1);
                self.in_items &= self.depth >= 2;
            }
            _ => {}
        }
    }
}
