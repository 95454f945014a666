package autoscale

// The kinds of event in the record and the log.
const (
	eventRescale   = "rescale"  // the engine was asked for a rescale
	eventUndo      = "undo"     // or for a rollback
	eventFailed    = "failed"   // it did not take the request
	eventRescaled  = "rescaled" // the job runs as asked
	eventKept      = "kept"     // the rescale has passed its trial
	eventHarmful   = "harmful"  // it is to be rolled back
	eventBan       = "ban"
	eventLifted    = "lifted"    // a ban on growth has ended early
	eventYield     = "yield"     // something else has scaled the job
	eventAbandoned = "abandoned" // a new submission has cut the rescale's trial or rollback short
)

// An event's text can follow the job's name.
type event struct{ kind, decisionID, text string }
