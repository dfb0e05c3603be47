// SPDX-License-Identifier: MIT
// A two-channel PWM chip with no pins, named as on a Pi 4. It puts the kernel's own
// /sys/class/pwm, with its checks and error codes, in front of the code under test.
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/pwm.h>

static int accept(struct pwm_chip *chip, struct pwm_device *pwm, const struct pwm_state *state)
{
	return 0;
}

static const struct pwm_ops ops = { .apply = accept, .owner = THIS_MODULE };
static struct pwm_chip chip = { .ops = &ops, .npwm = 2 };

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
