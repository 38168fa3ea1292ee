//! Every part of the evidence that can contain a secret, for the redactor.

use serde_json::Value;

use super::{DiskFile, Evidence};
use crate::messages::FoundMessage;

pub struct Parts<'a> {
    pub documents: Vec<&'a mut Value>,
    pub files: Vec<DiskContents<'a>>,
    pub texts: Vec<&'a mut String>,
}

pub struct DiskContents<'a> {
    pub path: &'a str,
    pub mode: Option<u32>,
    pub bytes: &'a mut Vec<u8>,
}

impl Evidence {
    pub fn parts_mut(&mut self) -> Parts<'_> {
        // No `..`: for each new field, someone must decide here whether it can contain a secret.
        let Evidence {
            inputs,
            objects,
            configs,
            layered: _,
            ignitions,
            pointers,
            disks,
            bootstrap_files,
            bootstrap_files_damaged: _,
            // They cannot be changed in place, so the redactor replaces them.
            templates: _,
            tokens,
            messages,
            boot_lines,
            listings: _,
            lists: _,
            damage: _,
            searches,
            // Nothing that is made from it is shown without redaction.
            payload: _,
            payload_arguments: _,
            identities: _,
            not_collected,
            gathered: _,
        } = self;
        let objects = objects
            .values_mut()
            .flat_map(|objects| objects.values_mut());
        let mut documents: Vec<_> = objects.map(|object| &mut object.value).collect();
        documents.extend(configs.iter_mut().map(|config| &mut config.object));
        documents.extend(
            ignitions
                .iter_mut()
                .chain(pointers)
                .map(|(_, config)| config),
        );
        for token in tokens {
            documents.extend(token.manifests.iter_mut().map(|object| &mut object.value));
            documents.extend(&mut token.payload);
        }
        let mut files: Vec<_> = bootstrap_files
            .iter_mut()
            .map(|(path, bytes)| DiskContents {
                path,
                mode: None,
                bytes,
            })
            .collect();
        let mut texts: Vec<_> = searches
            .iter_mut()
            .map(|search| &mut search.account)
            .collect();
        texts.extend(inputs.iter_mut().flat_map(|input| &mut input.warnings));
        texts.extend(messages.iter_mut().filter_map(FoundMessage::text_mut));
        texts.extend(boot_lines.iter_mut().filter_map(|(_, it)| it.node.as_mut()));
        texts.extend(not_collected.iter_mut().map(|(_, reason)| reason));
        for disk in disks {
            texts.extend(&mut disk.cmdline);
            for (path, file) in &mut disk.files {
                if let DiskFile::File { bytes, mode } = file {
                    files.push(DiskContents {
                        path,
                        mode: *mode,
                        bytes,
                    });
                }
            }
        }
        Parts {
            documents,
            files,
            texts,
        }
    }
}
