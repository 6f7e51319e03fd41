"""The control socket and the systemd unit."""
