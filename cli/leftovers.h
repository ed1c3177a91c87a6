/** What `sreel record` does with the files that a run leaves, beside its segments. */
#ifndef CLI_LEFTOVERS_H
#define CLI_LEFTOVERS_H

/** Moves a dead process's live file from `live_dir`, which may be memory, to where its link is. */
void cli_bring_home(int folder, const char *name);

/** Tells of the snapshots that `triggers`, which may be empty, have left in the folder. */
void cli_say_snapshots(const char *path, const char *triggers);

#endif
