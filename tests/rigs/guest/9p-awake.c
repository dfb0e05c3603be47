// SPDX-License-Identifier: MIT
// The 9p transport "awake": virtio, but the caller spins until the host has answered.
//
// A guest whose clock counts instructions jumps to its next timer whenever it sleeps. If it slept
// while the host read a file, every timeout in it could expire during one import. A spin on PAUSE
// takes the emulator long and the guest only nanoseconds, so the host's files seem to come at once.
#include <linux/module.h>
#include <linux/sched.h>
#include <net/9p/9p.h>
#include <net/9p/client.h>
#include <net/9p/transport.h>

static struct p9_trans_module *virtio, awake;

static int request_and_spin(struct p9_client *client, struct p9_req_t *request)
{
	int error = virtio->request(client, request);

	while (!error && READ_ONCE(request->status) < REQ_STATUS_RCVD) {
		cpu_relax();
		cond_resched();
	}
	return error;
}

static int __init awake_init(void)
{
	virtio = v9fs_get_trans_by_name("virtio");
	if (!virtio)
		return -ENODEV;
	awake = *virtio;
	awake.name = "awake";
	awake.owner = THIS_MODULE;
	awake.def = 0;
	awake.request = request_and_spin;
	awake.zc_request = NULL; // it sleeps by itself
	v9fs_register_trans(&awake);
	return 0;
}
module_init(awake_init);

MODULE_LICENSE("Dual MIT/GPL");
