path: /usr/local/bin/welcome
mode: 493
contents:
  inline: |
    #!/bin/sh
    echo "Welcome to $(hostname): 100% <sample> & more" | tr 'a-z' 'A-Z' # ~*!?;=+@[]
