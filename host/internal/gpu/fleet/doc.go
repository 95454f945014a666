// Package fleet keeps the GPUs that agents lend to a server: who holds each, whether
// that agent is still there, and the governor that decides for it.
//
// A job stops counting for a GPU when it detaches, or after ten minutes without a batch that could
// run there. If any job's exploration budget is spent, the GPU stays at the last setting that was
// not an experiment.
//
// # Failures
//
//   - If the server dies or hangs, the agent restores each GPU when its lease ends. After a
//     restart, the server continues from what the policy had measured.
//   - On SIGTERM, SIGINT or SIGHUP, the agent restores its GPUs and exits with 0, and the server
//     frees them at once.
//   - If the agent is killed or suspended, its watchdogs restore the GPUs, and the server shows
//     their settings as unknown after the lease.
//   - If a GPU refuses a setting, fails or hangs, the agent restores it and continues with the
//     others. The server shows what the agent reports.
//   - If two agents report one GPU, the server keeps to the first while its lease runs, and the
//     second leaves the GPU alone.
package fleet
