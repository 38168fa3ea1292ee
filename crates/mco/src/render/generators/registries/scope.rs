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

/// Whether registries.conf can hold it.
pub fn is_valid(scope: &str) -> bool {
    match wildcard_domain(scope) {
        Some(domain) => !domain.contains(['/', '@', ':', '*']),
        None => !scope.is_empty() && !scope.contains('*'),
    }
}

/// What is left of an image's name behind a registry entry's scope, if that entry takes the image.
pub fn rest_behind<'a>(image: &'a str, scope: &str) -> Option<&'a str> {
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
