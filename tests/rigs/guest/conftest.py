# These run in the guest, where test_guest.py names them.
collect_ignore = ["inside"]
