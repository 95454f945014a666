// Command phost keeps what it is sent, and gives it back on request, through phost's SDK.
package main

import "github.com/phost-project/phost/sdk"

type keeper struct{ kept []byte }

var _ sdk.Saver = (*keeper)(nil)

func (k *keeper) Load(state []byte) error {
	k.kept = state
	return nil
}

func (k *keeper) Save() ([]byte, error) { return k.kept, nil }

// Train is there because a policy must have a hook.
func (*keeper) Train(*sdk.TrainRequest) (sdk.Training, error) { return sdk.Training{}, nil }

func init() { sdk.Register[keeper]("keeper") }
func main() { sdk.Serve() }
