path: /etc/containers/registries.conf
mode: 420
contents:
  inline: |
    unqualified-search-registries = ["worker.example.com", "search.example.com"]
    short-name-mode = "enforcing"
