# bearingd's config. It runs as it is, against a broker on this machine:
#   bearingd check --config config.yaml
#   bearingd run --config config.yaml
# Every key is optional and is described in docs/config.md. Paths are relative to this file.

mqtt:
  url: mqtt://127.0.0.1:1883          # or mqtts://, ws://, wss://
  # username: bearingd
  # password: {file: mqtt-password}   # or {env: MQTT_PASSWORD}
  # tls: {ca_file: ca.pem, cert_file: client.pem, key_file: client.key}

http:
  listen: 127.0.0.1:9657              # /metrics, /healthz, the web page and its API

# state_dir: ./state                  # under systemd, the unit's StateDirectory
# workers: 2                          # one for each core, past what one can judge: see docs/scale.md

# The sensors of a machine are judged together, so one fault is one alarm: see docs/commissioning.md.
# machines:
#   fan-3:
#     rpm: 1480                       # of the first shaft; or speed: {topic: drives/3, path: rpm}
#     load: {topic: drives/3, path: current_a}
#     shafts:
#       motor: {}
#       fan: {from: motor, belt: {pulleys_mm: [160, 250], length_mm: 1800}, blades: 8}

# Any sensor key. Sensors that are not listed start with these when they first send.
defaults:
  site: plant-1

# A listed sensor that sends nothing is reported as silent: replace these with your own.
sensors:
  # Bare float32 on bearingd/sensors/pump-7/samples.
  pump-7:
    machine: feed pump
    format: float32le
    sample_rate: 12000
    unit: g
    rpm: 1797
    bearing: 6205
    machine_class: medium_rigid       # for the ISO 20816-3 zone
    limits:
      rms_g: {warning: 2, critical: 5}

  # JSON that states its own rate and unit. The bearing is given by its fault orders.
  fan-2:
    rpm: 1500
    orders: {outer: 3.05, inner: 4.95, ball: 3.99, cage: 0.38}

  # Two sensors on the machine above, which gives each the speed of its shaft.
  # fan-3-de: {machine: fan-3, shaft: motor, bearing: 6309}
  # fan-3-fan: {machine: fan-3, shaft: fan, bearing: 6210}

  # Three axes of int16 on a topic of its own, with the speed from a drive.
  # `bearingd inspect TOPIC` writes a block like this for you.
  # mill-3:
  #   topic: hall-b/mill/vibration
  #   format: {type: int16le, axes: [x, y, z]}
  #   sample_rate: 3200
  #   unit: g
  #   scale: 0.000488
  #   speed: {topic: hall-b/mill/drive, path: speed_rpm}
  #   bearings:
  #     - {name: drive end, bearing: 6205}
  #     - {name: fan end, geometry: {balls: 8, ball_mm: 6.75, pitch_mm: 29.05}}
