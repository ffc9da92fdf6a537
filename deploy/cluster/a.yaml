# Install as /etc/bearingd/a.yaml, for bearingd@a.service. Between them, the instances take each part once.
instance: a
share: {parts: [0, 1, 2, 3], of: 8}
workers: 1
# state_dir: state-a  # without systemd, which gives each instance a folder of its own

mqtt:
  url: mqtt://nats-1
  fallback_urls: ["mqtt://nats-2", "mqtt://nats-3"]
  username: bearingd
  password: {file: $CREDENTIALS_DIRECTORY/bearingd.mqtt-password}

http:
  listen: 127.0.0.1:9657

# `defaults` and `sensors` are the same for every instance.
defaults:
  site: plant-1
  # bearing: 6205  # without one, here or under `sensors`, damage is found but not placed
