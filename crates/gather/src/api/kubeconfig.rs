//! Kubeconfigs. The user's own is trusted. One that is found on a host or in a cluster is not.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use kube::config::{self, AuthInfo, KubeConfigOptions, KubeconfigError};
use serde_json::json;

use mco::data_url;
use mco::document;

#[derive(Clone)]
pub struct Kubeconfig(config::Kubeconfig);

impl Kubeconfig {
    /// These files, merged as `kubectl` merges `$KUBECONFIG`.
    pub fn own(paths: &[PathBuf]) -> Result<Self> {
        let add = |merged: config::Kubeconfig, path: &PathBuf| {
            let added = config::Kubeconfig::read_from(path).and_then(|mut next| {
                // The first file that names a context wins.
                next.current_context.take_if(|name| name.is_empty());
                merged.merge(next)
            });
            added
                .map_err(without_quotes)
                .with_context(|| format!("reading the kubeconfig {}", path.display()))
        };
        Ok(Self(
            paths.iter().try_fold(config::Kubeconfig::default(), add)?,
        ))
    }

    /// The files that `oc` reads: those of `$KUBECONFIG` that exist, or without that variable `~/.kube/config`.
    pub fn current_files() -> Vec<PathBuf> {
        let mut paths: Vec<_> = match std::env::var_os("KUBECONFIG").filter(|it| !it.is_empty()) {
            Some(listed) => std::env::split_paths(&listed).collect(),
            None => Vec::from_iter(std::env::home_dir().map(|home| home.join(".kube/config"))),
        };
        paths.retain(|path| path.exists());
        paths
    }

    /// The name of the current context.
    pub fn context(&self) -> Option<&str> {
        self.0.current_context.as_deref()
    }

    /// Keeps only the credentials in the text itself. It must not run a program here, or read one of our files.
    pub(crate) fn foreign(bytes: &[u8]) -> Result<Self> {
        let mut found =
            config::Kubeconfig::from_yaml(&document::decode(bytes)).map_err(without_quotes)?;
        for user in found
            .auth_infos
            .iter_mut()
            .filter_map(|named| named.auth_info.as_mut())
        {
            let AuthInfo {
                token,
                client_certificate_data,
                client_key_data,
                ..
            } = std::mem::take(user);
            *user = AuthInfo {
                token,
                client_certificate_data,
                client_key_data,
                ..AuthInfo::default()
            };
        }
        for cluster in found
            .clusters
            .iter_mut()
            .filter_map(|named| named.cluster.as_mut())
        {
            (cluster.certificate_authority, cluster.proxy_url) = (None, None);
        }
        Ok(Self(found))
    }

    /// For a server that asks for no credential. `trust` is the name on its certificate, and the authorities as PEM.
    /// Without it any certificate is accepted.
    pub(crate) fn anonymous(host: &str, port: u16, trust: Option<(&str, &[u8])>) -> Result<Self> {
        let mut cluster = match trust {
            Some((name, authorities)) => json!({
                "tls-server-name": name,
                "certificate-authority-data": data_url::to_base64(authorities),
            }),
            None => json!({"insecure-skip-tls-verify": true}),
        };
        cluster["server"] = if host.contains(':') {
            format!("https://[{host}]:{port}").into()
        } else {
            format!("https://{host}:{port}").into()
        };
        Ok(Self(serde_json::from_value(json!({
            "current-context": "only",
            "contexts": [{"name": "only", "context": {"cluster": "only"}}],
            "clusters": [{"name": "only", "cluster": cluster}],
        }))?))
    }

    pub(super) async fn current_context(self) -> Result<kube::Config> {
        kube::Config::from_custom_kubeconfig(self.0, &KubeConfigOptions::default())
            .await
            .map_err(without_quotes)
            .context("using the kubeconfig")
    }
}

/// The parser's errors quote the file.
fn without_quotes(error: KubeconfigError) -> anyhow::Error {
    match error {
        KubeconfigError::Parse(_) => anyhow!("it is not a valid kubeconfig"),
        KubeconfigError::ReadConfig(cause, _) => anyhow!(cause),
        other => anyhow!("{other}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_foreign_kubeconfig_cannot_reach_into_this_machine() {
        let text = "users:\n- name: a\n  user: {token: t, tokenFile: /x, client-key: /x, exec: {command: /x}}\n\
                    clusters:\n- name: a\n  cluster: {server: 'https://a', certificate-authority: /x, proxy-url: 'http://a/x'}";
        let kept = serde_json::to_string(&Kubeconfig::foreign(text.as_bytes()).unwrap().0).unwrap();
        assert!(
            kept.contains(r#""token":"t""#) && !kept.contains("/x"),
            "{kept}"
        );
    }

    #[test]
    fn errors_do_not_quote_the_file() {
        let error = Kubeconfig::foreign(b"users: [{token: hunter2")
            .err()
            .unwrap();
        assert!(!format!("{error:#}").contains("hunter2"));
    }
}
