// The clock, the inputs, and the one queue that keeps everything in time order.
//
// All inputs share a port, and so one interrupt and one read: neither paddle can be seen first
// unless it was first. A stamp is late by whatever has interrupts off at that moment, so nothing
// in this sketch keeps them off for more than a few microseconds.
#pragma once

#include <Arduino.h>
#include <avr/cpufunc.h>
#include <util/atomic.h>

#include "frames.h"

// Timer 1 counts half microseconds. One lap of it is one servo period.
const uint16_t LAP_US = 20000;
const uint16_t LAP_TICKS = 2 * LAP_US;
// The count wraps two seconds into each session, where a mistake shows, not only after 71 minutes.
const uint32_t FIRST_US = -2000000L;
const uint8_t QUEUE_SIZE = 128;

struct Stamp {
  uint8_t levels;
  uint16_t ticks;
  uint8_t timerFlags;
  uint8_t lap;
  uint8_t commandsDone;
  uint8_t kind;
  uint8_t padding;  // to 8 bytes, which are quick to index
};

static volatile uint8_t laps;
static uint8_t knownLap;
static uint32_t knownLapUs;

static volatile uint8_t *volatile inputPort = &PIND;
static volatile uint8_t commandsDone;
static volatile Stamp queue[QUEUE_SIZE];
static volatile uint8_t queueStart, queueEnd;
static volatile bool overflowed;

// Interrupts must be off.
static inline __attribute__((always_inline)) void record(uint8_t kind) {
  const uint8_t levels = *inputPort;
  const uint16_t ticks = TCNT1;
  const uint8_t end = queueEnd;
  volatile Stamp &slot = queue[end];
  slot.timerFlags = TIFR1;
  slot.levels = levels;
  slot.ticks = ticks;
  slot.lap = laps;
  slot.commandsDone = commandsDone;
  slot.kind = kind;
  const uint8_t next = (end + 1) & (QUEUE_SIZE - 1);
  if (next == queueStart) overflowed = true;
  else queueEnd = next;
}

ISR(PCINT0_vect) { record(CHANGED); }
ISR(PCINT1_vect, ISR_ALIASOF(PCINT0_vect));
ISR(PCINT2_vect, ISR_ALIASOF(PCINT0_vect));
ISR(TIMER1_OVF_vect) { laps++; }

static void stamp(uint8_t kind) {
  ATOMIC_BLOCK(ATOMIC_FORCEON) { record(kind); }
}

static bool hasStamps() { return queueStart != queueEnd; }

static bool takeStamp(Stamp &taken) {
  if (overflowed) {
    // What is queued ends in a gap, so drop it and say where things stand now.
    ATOMIC_BLOCK(ATOMIC_FORCEON) {
      queueStart = queueEnd;
      overflowed = false;
      record(OVERFLOWED);
    }
  }
  if (!hasStamps()) return false;
  memcpy(&taken, (const void *)&queue[queueStart], sizeof(Stamp));
  _MemoryBarrier();
  queueStart = (queueStart + 1) & (QUEUE_SIZE - 1);
  return true;
}

static void startClock() {
  TCCR1B = 0;
  TCCR1A = _BV(WGM11);  // with the two below: fast PWM up to ICR1
  TCCR1B = _BV(WGM13) | _BV(WGM12);
  ICR1 = LAP_TICKS - 1;
  TCNT1 = 0;
  TCCR1B |= _BV(CS11);
  TIMSK1 = _BV(TOIE1);
}

static void restartClock() { knownLapUs = FIRST_US; }

static void followClock() {
  for (; knownLap != laps; knownLap++) knownLapUs += LAP_US;
}

static uint32_t microsecondsOf(const Stamp &stamped) {
  int8_t lapsSince = stamped.lap - knownLap;
  // The timer had lapped, but its own interrupt was still waiting behind this one.
  if ((stamped.timerFlags & _BV(TOV1)) && stamped.ticks < LAP_TICKS / 2) lapsSince++;
  return knownLapUs + (int32_t)lapsSince * LAP_US + stamped.ticks / 2;
}

static uint32_t nowUs() {
  Stamp now;
  ATOMIC_BLOCK(ATOMIC_FORCEON) {
    now.ticks = TCNT1;
    now.timerFlags = TIFR1;
    now.lap = laps;
  }
  return microsecondsOf(now);
}

static uint16_t ticksIntoLap() {
  ATOMIC_BLOCK(ATOMIC_FORCEON) { return TCNT1; }
  return 0;
}

static bool claimInput(uint8_t pin) {
  const uint8_t interrupt = _BV(digitalPinToPCICRbit(pin));
  if (PCICR & ~interrupt) return false;  // the others are on another port
  volatile uint8_t *const port = portInputRegister(digitalPinToPort(pin));
  pinMode(pin, INPUT_PULLUP);
  ATOMIC_BLOCK(ATOMIC_FORCEON) { inputPort = port; }
  *digitalPinToPCMSK(pin) |= _BV(digitalPinToPCMSKbit(pin));
  PCICR = interrupt;
  return true;
}

static void forgetInputs() {
  PCICR = PCMSK0 = PCMSK1 = PCMSK2 = 0;
  queueStart = queueEnd;
  overflowed = false;
}
