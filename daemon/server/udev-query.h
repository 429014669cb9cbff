/* For the udev rules, which ask before the daemon may have started. */
#pragma once

/* Whether clients can write to the block device, or to the disk that it is a partition of. */
bool device_is_exported(const char *kernel_name);
