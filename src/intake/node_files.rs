//! The facts in the files that the daemon, Ignition and a collector leave about a node.

use anyhow::{Context, Result, anyhow};
use regex::regex;
use serde_json::Value;

use super::facts::{FileFact, NodeFact};
use super::layouts::HostFile;
use crate::evidence::{Config, Origin};
use common::json::Json;
use mco::api::Annotation;
use mco::document;
use mco::name;

/// The encapsulated config that the installer puts on the bootstrap host, only to switch FIPS on or off.
const FIPS_STUB: &str = "bootstrap-fips";

pub fn read(file: &HostFile, text: &str, shown: &str, facts: &mut Vec<FileFact>) -> Result<()> {
    let fact = match file {
        HostFile::Bootstrap(_) => return Ok(()),
        HostFile::Served | HostFile::Current | HostFile::Encapsulated => {
            return config(file, text, shown, facts);
        }
        HostFile::Force => NodeFact::Forced,
        HostFile::Sos => NodeFact::Selective,
        HostFile::Cmdline => NodeFact::Cmdline(text.trim().to_owned()),
        HostFile::Hostname => NodeFact::Hostname(text.trim().to_owned()),
        HostFile::Survey => {
            let survey = serde_json::from_value(document::first(text)?);
            NodeFact::Survey(survey.map_err(|_| anyhow!("not a disk survey"))?)
        }
        HostFile::Annotations => {
            let annotations = document::first(text)?;
            let image = annotations[Annotation::CurrentImage.key()].as_str();
            facts.extend(image.map(|image| FileFact::LayeredImage(image.to_owned())));
            let name = annotations[Annotation::CurrentConfig.key()].as_str();
            NodeFact::FirstConfig(name.context("does not name a config")?.to_owned())
        }
        HostFile::OsStatus => NodeFact::OsImage(booted_image(&document::first(text)?)?),
    };
    facts.push(FileFact::Node(fact));
    Ok(())
}

fn config(file: &HostFile, text: &str, shown: &str, facts: &mut Vec<FileFact>) -> Result<()> {
    let config = match document::first(text) {
        Ok(config) => config,
        Err(error) => {
            // must-gather may cut the served config short, but the name is at its top.
            if *file == HostFile::Served
                && let Some(found) = regex!(r#""name": *"(rendered-[a-z0-9.-]+)""#).captures(text)
            {
                facts.push(FileFact::Node(NodeFact::FirstConfig(found[1].to_owned())));
            }
            return Err(error);
        }
    };
    let name = config["metadata"]["name"].as_str();
    let name = name.context("contains no MachineConfig")?.to_owned();
    if name == FIPS_STUB {
        return Ok(());
    }
    let is_complete = *file != HostFile::Encapsulated && !mco::is_stub(&config["spec"]);
    if is_complete && name::pool_of(&name).is_some() {
        facts.push(FileFact::Config(Config::new(config, Origin::Node, shown)));
    }
    facts.push(FileFact::Node(match file {
        HostFile::Current => NodeFact::Current(name, is_complete),
        _ => NodeFact::FirstConfig(name),
    }));
    Ok(())
}

/// From `rpm-ostree status --json`, without the transport in front of it.
fn booted_image(status: &Value) -> Result<String> {
    let mut deployments = status.list("deployments").iter();
    let booted = deployments
        .find(|deployment| deployment["booted"] == true)
        .context("no deployment is booted")?;
    let reference = booted["container-image-reference"]
        .as_str()
        .or(booted["custom-origin"][0].as_str())
        .unwrap_or_default();
    let transport = regex!(r"\A(ostree-[a-z-]+:(registry:|docker://)?|pivot://)");
    Ok(transport.replace(reference, "").into_owned())
}
