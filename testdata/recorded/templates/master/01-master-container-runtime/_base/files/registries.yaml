path: /etc/containers/registries.conf
mode: 420
contents:
  inline: |
    unqualified-search-registries = ["master.example.com", "search.example.com"]
