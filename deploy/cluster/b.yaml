# Install as /etc/bearingd/b.yaml, for bearingd@b.service. Between them, the instances take each part once.
instance: b
share: {parts: [4, 5, 6, 7], of: 8}
workers: 1
# state_dir: state-b  # without systemd, which gives each instance a folder of its own

mqtt:
  url: mqtt://nats-2
  fallback_urls: ["mqtt://nats-3", "mqtt://nats-1"]
  username: bearingd
  password: {file: $CREDENTIALS_DIRECTORY/bearingd.mqtt-password}

http:
  listen: 127.0.0.1:9658

# `defaults` and `sensors` are the same for every instance.
defaults:
  site: plant-1
  # bearing: 6205  # without one, here or under `sensors`, damage is found but not placed
