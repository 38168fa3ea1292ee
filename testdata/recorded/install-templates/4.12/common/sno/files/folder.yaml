path: /etc/sample/folder
mode: 420
contents:
  inline: |
    sno
