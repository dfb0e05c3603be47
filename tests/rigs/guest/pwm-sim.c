// SPDX-License-Identifier: MIT
// A two-channel PWM chip with no pins, named as on a Pi 4. It puts the kernel's own
// /sys/class/pwm, with its checks and error codes, in front of the code under test.
//
// As on a Pi, a running channel takes a new duty or period only when its present period ends, but
// stops at once when it is disabled. A pulse that is cut short in that way is counted in
// /sys/module/pwm_sim/parameters/cut_pulses.
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/pwm.h>

enum { CHANNELS = 2 };

static struct channel {
	struct pwm_state written, latched;
	u64 period_began_ns;
} channels[CHANNELS];

static unsigned int cut_pulses[CHANNELS];
module_param_array(cut_pulses, uint, NULL, 0444);

static void run_until(struct channel *channel, u64 now_ns)
{
	u64 first_end_ns = channel->period_began_ns + channel->latched.period, into_period_ns;

	if (now_ns < first_end_ns)
		return;
	channel->latched = channel->written;
	div64_u64_rem(now_ns - first_end_ns, channel->latched.period, &into_period_ns);
	channel->period_began_ns = now_ns - into_period_ns;
}

static int apply(struct pwm_chip *chip, struct pwm_device *pwm, const struct pwm_state *state)
{
	struct channel *channel = &channels[pwm->hwpwm];
	u64 now_ns = ktime_get_ns();

	if (channel->written.enabled) {
		run_until(channel, now_ns);
		if (!state->enabled && now_ns - channel->period_began_ns < channel->latched.duty_cycle)
			cut_pulses[pwm->hwpwm]++;
	} else {
		channel->latched = *state;
		channel->period_began_ns = now_ns;
	}
	channel->written = *state;
	return 0;
}

static const struct pwm_ops ops = { .apply = apply, .owner = THIS_MODULE };
static struct pwm_chip chip = { .ops = &ops, .npwm = CHANNELS };

static int __init pwm_sim_init(void)
{
	struct platform_device *device =
		platform_device_register_simple("fe20c000.pwm", PLATFORM_DEVID_NONE, NULL, 0);

	if (IS_ERR(device))
		return PTR_ERR(device);
	chip.dev = &device->dev;
	return pwmchip_add(&chip);
}
module_init(pwm_sim_init);

MODULE_LICENSE("Dual MIT/GPL");
