//! Scopes: a registry, a namespace or repository in it, or `*.domain`.

/// Whether everything in `inner` is also in `outer`.
pub fn is_within(inner: &str, outer: &str) -> bool {
    if let Some(rest) = inner.strip_prefix(outer)
        && (rest.is_empty() || rest.starts_with('/'))
    {
        return true;
    }
    let Some(domain) = wildcard_domain(outer) else {
        return false;
    };
    match inner.split_once(':') {
        Some((host, _)) => host.ends_with(domain) && !host.contains('/'),
        None => inner
            .split('/')
            .next()
            .is_some_and(|host| host.ends_with(domain)),
    }
}

/// `.example.com` of `*.example.com`.
pub fn wildcard_domain(scope: &str) -> Option<&str> {
    scope
        .strip_prefix('*')
        .filter(|domain| domain.starts_with('.'))
}

/// Whether registries.conf accepts it.
pub fn is_valid(scope: &str) -> bool {
    match wildcard_domain(scope) {
        Some(domain) => !domain.contains(['/', '@', ':', '*']),
        None => !scope.is_empty() && !scope.contains('*'),
    }
}

/// The rest of an image's name after a registry entry's scope, if that entry matches the image.
pub fn rest_after<'a>(image: &'a str, scope: &str) -> Option<&'a str> {
    let rest = match wildcard_domain(scope) {
        Some(domain) => {
            image
                .split_once(domain)
                .filter(|(host, _)| !host.contains('/'))?
                .1
        }
        None => image.strip_prefix(scope)?,
    };
    (rest.is_empty() || rest.starts_with([':', '/', '@'])).then_some(rest)
}

/// An image's name without its tag and digest.
pub fn repository(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or(image);
    match name.rsplit_once(':') {
        Some((repository, tag)) if !tag.contains('/') => repository,
        _ => name,
    }
}

/// Whether containers/image accepts this repository as written: a registry and a path, with nothing to complete.
pub fn is_canonical(repository: &str) -> bool {
    match repository.split_once('/') {
        None | Some(("index.docker.io", _)) => false,
        Some(("docker.io", path)) => path.contains('/'),
        Some((host, _)) => host.contains(['.', ':']) || host == "localhost",
    }
}
