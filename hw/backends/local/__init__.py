"""Backends on the Pi's own pins: gpiod, gpiozero and RPi.GPIO, with kernel or software PWM."""
