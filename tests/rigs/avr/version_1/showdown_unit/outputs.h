// Lights, the servo and the tone. The timers make the pulses in hardware, with no interrupts.
#pragma once

#include <Arduino.h>

#include "frames.h"
#include "stamps.h"

const uint16_t SHORTEST_SERVO_US = 500;
const uint16_t LONGEST_SERVO_US = 2500;
const uint8_t PIN_COUNT = A5 + 1;

static uint8_t roles[PIN_COUNT];  // ROLE_INPUT: not an output
static uint8_t servoPin;
static uint16_t servoWantedUs, servoSetUs;

// Unlike digitalWrite, this takes the same short time on every pin and leaves the timers alone.
static void setLevel(uint8_t pin, bool high) {
  volatile uint8_t *const port = pin < 8 ? &PORTD : pin < A0 ? &PORTB : &PORTC;
  const uint8_t mask = digitalPinToBitMask(pin);
  if (high) *port |= mask;
  else *port &= ~mask;
}

static bool claimOutput(uint8_t pin, uint8_t role) {
  if (role > ROLE_TONE) return false;
  if (role == ROLE_SERVO && pin != 9 && pin != 10) return false;
  if (role == ROLE_TONE && pin != 3 && pin != 11) return false;
  if (role == ROLE_SERVO) servoPin = pin;
  roles[pin] = role;
  setLevel(pin, role == ROLE_ACTIVE_LOW_OUTPUT);  // first, so that it is never on for a moment
  pinMode(pin, OUTPUT);
  return true;
}

static bool writeOutput(uint8_t pin, bool on) {
  if (roles[pin] != ROLE_OUTPUT && roles[pin] != ROLE_ACTIVE_LOW_OUTPUT) return false;
  setLevel(pin, on != (roles[pin] == ROLE_ACTIVE_LOW_OUTPUT));
  return true;
}

static void stopTone() {
  TCCR2B = 0;
  TCCR2A = 0;
}

// A square wave: timer 2 turns the pin over every half period.
static void startTone(uint8_t pin, uint16_t periodUs) {
  static const uint8_t PRESCALER_SHIFTS[] = {3, 5, 6, 7, 8, 10};
  const uint8_t FIRST_CLOCK_SELECT = 2;
  const uint32_t halfPeriodCycles = (uint32_t)periodUs * (F_CPU / 2000000);
  uint8_t choice = 0;
  uint16_t count;
  do {
    count = ((halfPeriodCycles >> (PRESCALER_SHIFTS[choice] - 1)) + 1) / 2;
  } while (count > 256 && ++choice < sizeof(PRESCALER_SHIFTS));
  TCCR2A = _BV(WGM21) | (pin == 11 ? _BV(COM2A0) : _BV(COM2B0));
  OCR2A = OCR2B = constrain(count, 2, 256) - 1;
  TCNT2 = 0;
  TCCR2B = FIRST_CLOCK_SELECT + min(choice, sizeof(PRESCALER_SHIFTS) - 1);
}

static bool sendPulses(uint8_t pin, uint16_t periodUs, uint16_t highUs) {
  if (roles[pin] == ROLE_SERVO) {
    servoWantedUs = highUs ? constrain(highUs, SHORTEST_SERVO_US, LONGEST_SERVO_US) : 0;
  } else if (roles[pin] == ROLE_TONE) {
    stopTone();
    setLevel(pin, false);
    if (highUs) startTone(pin, periodUs);
  } else {
    return false;
  }
  return true;
}

// Changes the servo's pulse between two pulses, since one cut short would jerk it.
// True while a change is still waiting.
static bool updateServo() {
  const uint16_t MARGIN_US = 100;
  if (servoWantedUs == servoSetUs) return false;
  const uint16_t intoLapUs = ticksIntoLap() / 2;
  if (intoLapUs < LONGEST_SERVO_US + MARGIN_US || intoLapUs > LAP_US - MARGIN_US) return true;
  servoSetUs = servoWantedUs;
  if (servoSetUs) {
    const uint16_t compare = 2 * servoSetUs - 1;
    // Timer 1's 16-bit registers share a latch with the interrupt's read of the count.
    ATOMIC_BLOCK(ATOMIC_FORCEON) { OCR1A = OCR1B = compare; }
  }
  TCCR1A = _BV(WGM11) | (!servoSetUs ? 0 : servoPin == 9 ? _BV(COM1A1) : _BV(COM1B1));
  return false;
}

static void turnOutputsOff() {
  servoWantedUs = 0;
  stopTone();
  for (uint8_t pin = 2; pin < PIN_COUNT; pin++) {
    if (roles[pin] == ROLE_TONE) setLevel(pin, false);
    writeOutput(pin, false);
  }
}

// For a new session, whose wiring may differ. The outputs must be off.
static void releaseOutputs() {
  while (updateServo()) {}
  for (uint8_t pin = 2; pin < PIN_COUNT; pin++) {
    pinMode(pin, INPUT);
    roles[pin] = ROLE_INPUT;
  }
}
