//! Finds messages in text.

use regex::regex;

use super::{Message, Said};

pub fn in_text(text: &str) -> Vec<Said> {
    if !text.contains("rendered-") {
        return Vec::new();
    }
    let pattern = regex!(
        r"(?x)
        openshift\.io [^a-z]{1,20} (?<lost>rendered-[a-z0-9.-]+-[0-9a-f]{32}) [^a-z]{1,20} not \s+ found
        | missing \s+ MachineConfig \s+ (?<missing>rendered-[a-z0-9.-]+-[0-9a-f]{32})
        | bootstrap \s+ generated \s+ MC \s+ (?<born>rendered-[a-z0-9.-]+-[0-9a-f]{32})
        | in-cluster \s+ generated \s+ MC \s+ (?<made>rendered-[a-z0-9.-]+-[0-9a-f]{32})"
    );
    let mut messages = Vec::new();
    for found in pattern.captures_iter(text) {
        let name = |group| found.name(group).map(|name| name.as_str().to_owned());
        let lacking = ["lost", "missing", "born"].into_iter().filter_map(name);
        messages.extend(lacking.map(Message::NotFound));
        messages.extend(name("born").map(Message::Born));
        messages.extend(name("made").map(Message::Rendered));
    }
    messages.into_iter().map(Said::new).collect()
}
