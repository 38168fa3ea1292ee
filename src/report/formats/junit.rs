//! The report for CI: test cases, each with its part of the text report.

use std::io;

use anyhow::Result;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::text;
use crate::report::outline::{Case, Outline, Tone};
use common::words::visible;

type Writer = quick_xml::Writer<Vec<u8>>;

const NAME: &str = "bootdrift";

pub fn render(outline: &Outline) -> Result<String> {
    let single = outline.cases.is_empty().then(|| single_case(outline));
    let cases: Vec<&Case> = outline.cases.iter().chain(&single).collect();
    let count = |tone| {
        cases
            .iter()
            .filter(|case| case.tone == tone)
            .count()
            .to_string()
    };
    let (tests, skipped, failures) = (
        cases.len().to_string(),
        count(Tone::Doubtful),
        count(Tone::Bad),
    );
    let totals = [("name", NAME), ("tests", &tests), ("skipped", &skipped)];
    let (failures, errors) = (("failures", failures.as_str()), ("errors", "0"));
    let write_suite = |xml: &mut Writer| {
        let suite = xml.create_element("testsuite").with_attributes(totals);
        suite
            .with_attributes([errors, failures])
            .write_inner_content(|xml| {
                write_properties(xml, outline)?;
                cases
                    .iter()
                    .try_for_each(|case| write_case(xml, outline, case))
            })?;
        Ok(())
    };
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 4);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let suites = xml.create_element("testsuites").with_attributes(totals);
    suites
        .with_attributes([failures, errors])
        .write_inner_content(write_suite)?;
    Ok(String::from_utf8(xml.into_inner())? + "\n")
}

fn single_case(outline: &Outline) -> Case {
    Case {
        name: "verdict".into(),
        tone: outline.tone,
        message: format!("{}: {}", outline.title, outline.summary),
        details: [outline.lead.as_slice(), &outline.body].concat(),
    }
}

fn write_properties(xml: &mut Writer, outline: &Outline) -> io::Result<()> {
    let cluster = &outline.cluster;
    let properties = [
        ("cluster", &cluster.name),
        ("version", &cluster.version),
        ("platform", &cluster.platform),
    ];
    if properties.iter().all(|(_, value)| value.is_none()) {
        return Ok(());
    }
    xml.create_element("properties")
        .write_inner_content(|xml| {
            for (name, value) in properties {
                let Some(value) = value else { continue };
                let property = xml.create_element("property");
                property
                    .with_attributes([("name", name), ("value", &visible(value))])
                    .write_empty()?;
            }
            Ok(())
        })?;
    Ok(())
}

fn write_case(xml: &mut Writer, outline: &Outline, case: &Case) -> io::Result<()> {
    let message = visible(&case.message);
    let details = text::plain(&text::sections(&case.details));
    let (tag, attribute, body) = match case.tone {
        Tone::Bad => {
            // A CI page shows each failure separately, so each starts with the report's opening.
            let opening = text::plain(&text::opening(outline));
            ("failure", Some(&*message), format!("{opening}\n{details}"))
        }
        Tone::Doubtful => ("skipped", Some(&*message), details),
        Tone::Good | Tone::Plain => (
            "system-out",
            None,
            format!("{message}\n{details}").trim().to_owned(),
        ),
    };
    // XML cannot contain most control characters, even escaped.
    let body = body.replace(|c: char| c.is_control() && c != '\n', "");
    xml.create_element("testcase")
        .with_attributes([("name", &*visible(&case.name)), ("classname", NAME)])
        .write_inner_content(|xml| {
            xml.create_element(tag)
                .with_attributes(attribute.map(|message| ("message", message)))
                .write_text_content(BytesText::new(&body))?;
            Ok(())
        })?;
    Ok(())
}
