path: /etc/containers/storage.conf
mode: 420
contents:
  inline: |
    [storage]
    graphroot = "/srv/graph"
    runroot = "/run/graph"
    driver = "overlay"

    [storage.options]
    additionalimagestores = []

    [storage.options.overlay]
    skip_mount_home = "true"

    [storage.options.pull_options]
    use_hard_links = "true"
    enable_partial_images = "true"
