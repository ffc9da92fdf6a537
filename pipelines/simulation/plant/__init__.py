"""A plant of random machines over months, with the truth about their faults. See docs/plant.md.

The ranges are our own choice of what is usual. They were not fitted to recordings, nor to the diagnosis.

- Kinds: Pumps, belt-driven fans, gearboxes and compressors, on motors of 2, 4 or 6 poles. All run in zone A
  or B when sound.
- Sound vibration: Shaft harmonics, mains hum, rolling noise, vane pass and flow noise, belt harmonics, gear
  mesh with sidebands, and an inverter's carrier. Compressors and half of the gearboxes have regular
  impacts. A quarter of the bearings ripple faintly at BPFO.
- Duty: Continuous with a stop about once a month, one or two shifts, duty and standby in turns of 3 to 14
  days, or on demand for hours.
- Speed: Fixed, less a slip that follows the load. 35% have a drive, which holds set speeds or follows the
  demand, from 45 to 100%. A start or a stop takes 15 s.
- Load: One, two or three usual loads, up to three times apart in vibration. Each is held for hours or days,
  so one may first appear after weeks.
- Slow changes: Up to 4 dB more noise when cold, up to 2 dB either way with the seasons, and up to 5 dB more
  while a new bearing runs in. A new bearing differs from the old by up to 4 dB.
- From outside: 40% have a neighbour with its own duty, which is also heard at rest. Each housing is knocked
  during 0.1 to 2% of the bursts, which the other sensors hear too.
- Sensors: One to four a machine, with one axis each, and noise of 10 to 300 µg/√Hz. Bursts last 0.64 to
  2.56 s, at 3.2 to 25.6 kHz, every 1 to 6 hours. Up to 5% are lost, and a sensor drops out for up to a week
  about three times a year.
- Between sensors: A bearing is heard 5 to 14 dB more faintly at the other end of its shaft, and 8 to 22 dB
  more faintly across the coupling. Mountings differ by up to 5 dB. Tones lose less.
- What the daemon is told: The speed from a nameplate (about 0.5% off, and stated at rest too), a tachometer
  or a drive (which leaves out the slip), or in 15% not at all. 35% give `load`, 35% `running`, 50% their
  class, and 88% their bearings. All give their shafts, and 75% also their blades, belt length and mains.

A fault is a damaged outer race, inner race, ball or cage, a dry bearing (more noise, and no lines),
imbalance, misalignment, looseness or an electrical hum. Gearboxes also get worn or broken teeth, fans bad
belts, fans and pumps a strong blade pass, and pumps cavitation. Each has its textbook pattern, in random
proportions. It begins 32 dB below its critical size and takes 4 to 40 days to get there. It grows only
while the machine runs, and by fits and starts. On machines with several loads, one bearing fault in five is
silent at light load. Some machines have two faults at once, and a few have one before their sensors are
fitted. Faults are far more frequent than in a real plant, so that there are enough to count.

A fault is **critical** from when its own vibration, at full speed and load, first reaches:

- for a bearing, a broken tooth or cavitation, three times the RMS acceleration that the sound machine has
  at that bearing;
- for the others, the velocity at which zone D of ISO 20816-3 begins for the machine's class. Worn gears are
  critical at whichever comes first.

One to four days later the machine is stopped for a repair, whatever bearingd has said. One time in four
that repair changes nothing, and a good one follows 4 to 10 days later. 85% of repairs are reported, as with
`bearingd repaired`.
"""
