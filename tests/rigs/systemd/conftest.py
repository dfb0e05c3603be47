# These run in the guest, where test_appliance.py names them.
collect_ignore = ["inside"]
