"""The inputs of the registries controller: Image, the three kinds of mirror, and image policies."""

import base64
from random import Random

from .objects import CONFIG, RELEASE_REPOSITORY, Object, feature_gate, make, some

SOURCES = [
    "a.example.com",
    "a.example.com/team",
    "a.example.com/team/app",
    "b.example.com:5000/x/y/z",
    "release.example.com",
    RELEASE_REPOSITORY,
]
MIRRORS = ["m1.example.net", "m1.example.net/copy", "m2.example.net:8443/copy", "m3.example.org/a/b"]
SCOPES = [*SOURCES, "m1.example.net", "*.example.net", "*.example.com", "c.example.org"]
# Each kind's version and list.
MIRROR_KINDS = {
    "ImageContentSourcePolicy": ("operator.openshift.io/v1alpha1", "repositoryDigestMirrors"),
    "ImageDigestMirrorSet": (CONFIG, "imageDigestMirrors"),
    "ImageTagMirrorSet": (CONFIG, "imageTagMirrors"),
}


def mirror_set(kind: str, items: list[Object], name: str = "own") -> Object:
    api, key = MIRROR_KINDS[kind]
    return make(api, kind, name, {key: items})


def draw_mirrors(rng: Random) -> list[Object]:
    kinds = rng.choices(list(MIRROR_KINDS), k=rng.randint(1, 3))
    # All items of one source must agree on this, and an ImageContentSourcePolicy cannot say it.
    closed = [] if "ImageContentSourcePolicy" in kinds else rng.sample(SOURCES, 2)

    def item(source: str) -> Object:
        if source in closed:
            return {"source": source, "mirrors": rng.sample(MIRRORS, 2), "mirrorSourcePolicy": "NeverContactSource"}
        return {"source": source, "mirrors": rng.sample([*MIRRORS, source], rng.randint(1, 3))}

    return [
        mirror_set(kind, [item(source) for source in rng.choices(SOURCES, k=rng.randint(1, 3))], f"own-{at}")
        for at, kind in enumerate(kinds)
    ]


def image(name: str = "cluster", **sources: object) -> Object:
    return make(CONFIG, "Image", name, {"registrySources": sources})


def draw_image(rng: Random) -> Object:
    lists = ["insecureRegistries", rng.choice(["allowedRegistries", "blockedRegistries", "blockedRegistries"])]
    fields = {name: [rng.sample(SCOPES, rng.randint(1, 3))] for name in lists}
    return image(**some(rng, fields | {"containerRuntimeSearchRegistries": [["s.example.com", "a.example.com"]]}, 1, 3))


def _data(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


_SUBJECT = {"oidcIssuer": "https://login.example.com/?a&b", "signedEmail": "signer@example.com"}
ROOTS: list[Object] = [
    {"policyType": "PublicKey", "publicKey": {"keyData": _data("key")}},
    {"policyType": "PublicKey", "publicKey": {"keyData": _data("key"), "rekorKeyData": _data("log")}},
    {
        "policyType": "FulcioCAWithRekor",
        "fulcioCAWithRekor": {"fulcioCAData": _data("ca"), "rekorKeyData": _data("log"), "fulcioSubject": _SUBJECT},
    },
]
_PKI = {
    "caRootsData": _data("root"),
    "caIntermediatesData": _data("middle"),
    "pkiCertificateSubject": {"email": "signer@example.com", "hostname": "signer.example.com"},
}
IDENTITIES: list[Object] = [
    {"matchPolicy": "MatchRepoDigestOrExact"},
    {"matchPolicy": "MatchRepository"},
    {"matchPolicy": "ExactRepository", "exactRepository": {"repository": "a.example.com/signed"}},
    {"matchPolicy": "RemapIdentity", "remapIdentity": {"prefix": "m1.example.net", "signedPrefix": "a.example.com"}},
]


def policy(name: str, scopes: list[str], rules: Object, namespace: str = "") -> Object:
    spec = {"scopes": scopes, "policy": rules}
    if namespace:
        return make(CONFIG, "ImagePolicy", name, spec, namespace=namespace)
    return make(CONFIG, "ClusterImagePolicy", name, spec)


def draw_policies(rng: Random) -> list[Object]:
    """No scope has two policies, and there is one namespace: the controller would order them by chance."""
    scopes = rng.sample([*SCOPES, "a.example.com/team/app:1"], 6)
    namespaces = rng.choice([[""], ["", ""], ["", "team"], ["team"], ["", "team", "team"]])

    def rules() -> Object:
        return {"rootOfTrust": rng.choice(ROOTS)} | some(rng, {"signedIdentity": IDENTITIES}, 0, 1)

    return [
        policy(f"own-{at}", [scopes.pop() for _ in range(rng.randint(1, 2))], rules(), namespace)
        for at, namespace in enumerate(namespaces)
    ]


def _mirror(source: str, *mirrors: str, kind: str = "ImageContentSourcePolicy", **more: str) -> Object:
    return mirror_set(kind, [{"source": source, "mirrors": list(mirrors), **more}])


_DIGESTS, _TAGS = "ImageDigestMirrorSet", "ImageTagMirrorSet"
_NEVER = "NeverContactSource"
_KEY = {"rootOfTrust": ROOTS[0]}

CASES: dict[str, list[Object]] = {
    "empty-image": [image()],
    "empty-lists": [image(insecureRegistries=[], allowedRegistries=[], containerRuntimeSearchRegistries=[])],
    "misnamed-image": [image("other", insecureRegistries=["a.example.com"])],
    "two-images": [image(insecureRegistries=["a.example.com"]), image(blockedRegistries=["c.example.org"])],
    "allowed-and-blocked": [image(allowedRegistries=["a.example.com"], blockedRegistries=["c.example.org"])],
    "bad-wildcard": [image(insecureRegistries=["a.*.com"])],
    "empty-scope": [image(blockedRegistries=[""])],
    "release-blocked": [image(blockedRegistries=["release.example.com", "c.example.org"])],
    "release-blocked-and-mirrored": [
        image(blockedRegistries=["release.example.com"]),
        _mirror(RELEASE_REPOSITORY, MIRRORS[1]),
    ],
    "release-and-mirror-blocked": [
        image(blockedRegistries=[RELEASE_REPOSITORY, "m1.example.net"]),
        _mirror(RELEASE_REPOSITORY, MIRRORS[1]),
    ],
    "release-blocked-and-mirrored-to-host": [
        image(blockedRegistries=[RELEASE_REPOSITORY, "c.example.org"], allowedRegistries=["a.example.com"]),
        _mirror(RELEASE_REPOSITORY, MIRRORS[0]),
    ],
    "no-items": [mirror_set("ImageContentSourcePolicy", [])],
    "no-mirrors": [_mirror("a.example.com")],
    "empty-mirror": [_mirror("a.example.com", "")],
    "mirror-with-scheme": [_mirror("a.example.com", "https://m1.example.net")],
    "mirror-with-tag": [_mirror("a.example.com/app", "m1.example.net/app:1", kind=_DIGESTS)],
    "wildcard-source": [_mirror("*.example.com", MIRRORS[0], kind=_DIGESTS)],
    "wildcard-mirror": [_mirror("a.example.com", "*.example.net")],
    "source-policies-differ": [
        _mirror("a.example.com", MIRRORS[0], kind=_DIGESTS, mirrorSourcePolicy=_NEVER),
        _mirror("a.example.com", MIRRORS[0], kind=_TAGS),
    ],
    "closed-source-as-mirror": [
        _mirror("a.example.com", MIRRORS[0], "a.example.com", kind=_DIGESTS, mirrorSourcePolicy=_NEVER)
    ],
}

POLICY_CASES: dict[str, list[Object]] = {
    "pki": [policy("own", ["a.example.com"], {"rootOfTrust": {"policyType": "PKI", "pki": _PKI}})],
    "gate-off": [feature_gate({}, [], []), policy("own", ["a.example.com"], _KEY)],
    "no-key": [policy("own", ["a.example.com"], {"rootOfTrust": {"policyType": "PublicKey"}})],
    "unknown-identity": [policy("own", ["a.example.com"], _KEY | {"signedIdentity": {"matchPolicy": "Any"}})],
    "same-twice": [policy(name, ["a.example.com"], _KEY) for name in ("a", "b")],
    "mirrored-to-host": [_mirror("a.example.com/app", MIRRORS[0]), policy("own", ["a.example.com/app"], _KEY)],
    "mirrored-docker-hub": [_mirror("docker.io", MIRRORS[0]), policy("own", ["docker.io"], _KEY)],
    "mirror-without-dot": [_mirror("a.example.com", "mirror/copy"), policy("own", ["a.example.com"], _KEY)],
    "release": [policy("own", [RELEASE_REPOSITORY], _KEY)],
    "blocked": [image(blockedRegistries=["a.example.com"]), policy("own", ["a.example.com/team"], _KEY)],
    "allowed": [image(allowedRegistries=["a.example.com"]), policy("own", ["a.example.com/team"], _KEY)],
    "not-allowed": [image(allowedRegistries=["c.example.org"]), policy("own", ["a.example.com"], _KEY, "team")],
}

IN_NAMESPACES = [policy("own", ["a.example.com"], _KEY, namespace) for namespace in ("b", "c", "a")]
