//! Makes well-formed XML of the start of a document that was cut.

use quick_xml::events::Event;

/// The start of `xml` up to its last complete element that `is_unit` accepts, with the open elements closed after it.
/// `is_unit` gets the element's name and those of its ancestors. At most `max_nodes` nodes are kept.
pub(super) fn close_after_last(xml: &str, max_nodes: usize, is_unit: impl Fn(&str, &[&str]) -> bool) -> Option<String> {
    const MAX_DEPTH: usize = 100;
    let mut reader = quick_xml::Reader::from_str(xml);
    let (mut open, mut last, mut nodes) = (Vec::new(), None, 0);
    while nodes < max_nodes && open.len() <= MAX_DEPTH {
        let start = reader.buffer_position() as usize;
        match reader.read_event() {
            Ok(Event::Start(_)) => open.extend(xml.get(start + 1..)?.split(['>', ' ', '\t', '\r', '\n']).next()),
            Ok(Event::End(_)) => {
                if is_unit(local_name(open.pop()?), &open) {
                    last = Some((reader.buffer_position() as usize, open.clone()));
                }
                continue;
            }
            Ok(Event::Eof) | Err(_) => break,
            Ok(_) => {}
        }
        nodes += 1;
    }
    let (end, open) = last?;
    Some(open.iter().rev().fold(xml[..end].to_owned(), |xml, name| xml + "</" + name + ">"))
}

pub(super) fn local_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}
