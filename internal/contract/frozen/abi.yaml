file:
  - name: abi/engine/scale.proto
    package: phost.engine.v1
    messageType:
      - name: Load
        field:
          - name: operators
            number: 1
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Stage
            jsonName: operators
          - name: edges
            number: 2
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Link
            jsonName: edges
          - name: offered_rate
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: offeredRate
            proto3Optional: true
          - name: throughput
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 1
            jsonName: throughput
            proto3Optional: true
          - name: backlog
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 2
            jsonName: backlog
            proto3Optional: true
          - name: latency_seconds
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 3
            jsonName: latencySeconds
            proto3Optional: true
        oneofDecl:
          - name: _offered_rate
          - name: _throughput
          - name: _backlog
          - name: _latency_seconds
      - name: Stage
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: parallelism
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: parallelism
          - name: min_parallelism
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: minParallelism
          - name: max_parallelism
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: maxParallelism
          - name: input_rate
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: inputRate
            proto3Optional: true
          - name: output_rate
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 1
            jsonName: outputRate
            proto3Optional: true
          - name: busy
            number: 7
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 2
            jsonName: busy
            proto3Optional: true
          - name: busiest
            number: 8
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 3
            jsonName: busiest
            proto3Optional: true
          - name: back_pressure
            number: 9
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 4
            jsonName: backPressure
            proto3Optional: true
        oneofDecl:
          - name: _input_rate
          - name: _output_rate
          - name: _busy
          - name: _busiest
          - name: _back_pressure
      - name: Link
        field:
          - name: from
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: from
          - name: to
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: to
      - name: ScaleQuery
        field:
          - name: load
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Load
            jsonName: load
          - name: held
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: held
          - name: forecast
            number: 3
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: forecast
          - name: capacity
            number: 4
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.ScaleQuery.CapacityEntry
            jsonName: capacity
        nestedType:
          - name: CapacityEntry
            field:
              - name: key
                number: 1
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: key
              - name: value
                number: 2
                label: LABEL_OPTIONAL
                type: TYPE_MESSAGE
                typeName: .phost.engine.v1.Capacity
                jsonName: value
            options:
              mapEntry: true
      - name: Capacity
        field:
          - name: rates
            number: 1
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: rates
      - name: Scaling
        field:
          - name: parallelism
            number: 1
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Scaling.ParallelismEntry
            jsonName: parallelism
          - name: advice
            number: 2
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Scaling.AdviceEntry
            jsonName: advice
          - name: safe_rate
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: safeRate
            proto3Optional: true
          - name: capacity
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 1
            jsonName: capacity
            proto3Optional: true
          - name: extrapolated
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: extrapolated
        nestedType:
          - name: ParallelismEntry
            field:
              - name: key
                number: 1
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: key
              - name: value
                number: 2
                label: LABEL_OPTIONAL
                type: TYPE_UINT32
                jsonName: value
            options:
              mapEntry: true
          - name: AdviceEntry
            field:
              - name: key
                number: 1
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: key
              - name: value
                number: 2
                label: LABEL_OPTIONAL
                type: TYPE_UINT32
                jsonName: value
            options:
              mapEntry: true
        oneofDecl:
          - name: _safe_rate
          - name: _capacity
    options:
      goPackage: github.com/phost-project/phost/abi/engine
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/admin/admin.proto
    package: phost.admin.v1
    dependency:
      - abi/engine/scale.proto
    messageType:
      - name: StatusRequest
      - name: StatusResponse
        field:
          - name: version
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: version
          - name: jobs
            number: 2
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.admin.v1.Job
            jsonName: jobs
          - name: cards
            number: 3
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.admin.v1.Card
            jsonName: cards
          - name: changes
            number: 4
            label: LABEL_REPEATED
            type: TYPE_STRING
            jsonName: changes
      - name: Job
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: subject
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: subject
          - name: mode
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: mode
          - name: max_latency_seconds
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: maxLatencySeconds
            proto3Optional: true
          - name: max_power_w
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 1
            jsonName: maxPowerW
            proto3Optional: true
          - name: hooks
            number: 6
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.admin.v1.Hook
            jsonName: hooks
          - name: trained_batches
            number: 7
            label: LABEL_OPTIONAL
            type: TYPE_UINT64
            jsonName: trainedBatches
          - name: explore_budget
            number: 8
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 2
            jsonName: exploreBudget
            proto3Optional: true
          - name: explore_spent
            number: 9
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: exploreSpent
          - name: idle_seconds
            number: 10
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: idleSeconds
          - name: scaling
            number: 11
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Scaling
            jsonName: scaling
          - name: scaling_reason
            number: 12
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: scalingReason
        oneofDecl:
          - name: _max_latency_seconds
          - name: _max_power_w
          - name: _explore_budget
      - name: Hook
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: policy
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: policy
          - name: runtime
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: runtime
          - name: sha256
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: sha256
          - name: decisions
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_UINT64
            jsonName: decisions
          - name: faults
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_UINT64
            jsonName: faults
          - name: fallbacks
            number: 7
            label: LABEL_OPTIONAL
            type: TYPE_UINT64
            jsonName: fallbacks
      - name: Card
        field:
          - name: uuid
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: uuid
          - name: name
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: agent
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: agent
          - name: silent_seconds
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: silentSeconds
          - name: emulated
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: emulated
          - name: core_mhz
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: coreMhz
          - name: memory_mhz
            number: 7
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: memoryMhz
          - name: power_limit_w
            number: 8
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: powerLimitW
          - name: power_w
            number: 9
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: powerW
            proto3Optional: true
          - name: settled
            number: 10
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: settled
          - name: reason
            number: 11
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: reason
          - name: jobs
            number: 12
            label: LABEL_REPEATED
            type: TYPE_STRING
            jsonName: jobs
          - name: hook
            number: 13
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.admin.v1.Hook
            jsonName: hook
        oneofDecl:
          - name: _power_w
      - name: SwapPolicyRequest
        field:
          - name: job
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: job
          - name: name
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: wasm
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_BYTES
            jsonName: wasm
          - name: settings
            number: 4
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.admin.v1.SwapPolicyRequest.SettingsEntry
            jsonName: settings
        nestedType:
          - name: SettingsEntry
            field:
              - name: key
                number: 1
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: key
              - name: value
                number: 2
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: value
            options:
              mapEntry: true
      - name: SwapPolicyResponse
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: sha256
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: sha256
          - name: hooks
            number: 3
            label: LABEL_REPEATED
            type: TYPE_STRING
            jsonName: hooks
          - name: subjects
            number: 4
            label: LABEL_REPEATED
            type: TYPE_STRING
            jsonName: subjects
      - name: SetLimitsRequest
        field:
          - name: job
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: job
          - name: max_latency
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: maxLatency
          - name: max_power
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: maxPower
      - name: SetLimitsResponse
        field:
          - name: subjects
            number: 1
            label: LABEL_REPEATED
            type: TYPE_STRING
            jsonName: subjects
      - name: ResetModelRequest
        field:
          - name: job
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: job
      - name: ResetModelResponse
        field:
          - name: subjects
            number: 1
            label: LABEL_REPEATED
            type: TYPE_STRING
            jsonName: subjects
          - name: deleted
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: deleted
    service:
      - name: AdminService
        method:
          - name: Status
            inputType: .phost.admin.v1.StatusRequest
            outputType: .phost.admin.v1.StatusResponse
          - name: SwapPolicy
            inputType: .phost.admin.v1.SwapPolicyRequest
            outputType: .phost.admin.v1.SwapPolicyResponse
          - name: SetLimits
            inputType: .phost.admin.v1.SetLimitsRequest
            outputType: .phost.admin.v1.SetLimitsResponse
          - name: ResetModel
            inputType: .phost.admin.v1.ResetModelRequest
            outputType: .phost.admin.v1.ResetModelResponse
    options:
      goPackage: github.com/phost-project/phost/abi/admin
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/agent/agent.proto
    package: phost.agent.v1
    messageType:
      - name: SyncRequest
        field:
          - name: agent
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: agent
          - name: instance
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: instance
          - name: lease_seconds
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: leaseSeconds
          - name: cards
            number: 4
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.agent.v1.Card
            jsonName: cards
          - name: leaving
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: leaving
      - name: Card
        field:
          - name: uuid
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: uuid
          - name: name
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: settings
            number: 3
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.agent.v1.Setting
            jsonName: settings
          - name: min_power_limit_w
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: minPowerLimitW
          - name: max_power_limit_w
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: maxPowerLimitW
          - name: controlled
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: controlled
          - name: floor
            number: 7
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.agent.v1.Setting
            jsonName: floor
          - name: ceiling
            number: 8
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.agent.v1.Setting
            jsonName: ceiling
          - name: step_mhz
            number: 9
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: stepMhz
          - name: reading
            number: 10
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.agent.v1.Reading
            jsonName: reading
          - name: in_force
            number: 11
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.agent.v1.Setting
            jsonName: inForce
      - name: Setting
        field:
          - name: core_mhz
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: coreMhz
          - name: memory_mhz
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: memoryMhz
          - name: power_limit_w
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: powerLimitW
      - name: Reading
        field:
          - name: age_seconds
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: ageSeconds
          - name: power_w
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: powerW
            proto3Optional: true
          - name: temperature_c
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 1
            jsonName: temperatureC
            proto3Optional: true
          - name: utilisation
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 2
            jsonName: utilisation
            proto3Optional: true
          - name: core_mhz
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 3
            jsonName: coreMhz
            proto3Optional: true
          - name: memory_mhz
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 4
            jsonName: memoryMhz
            proto3Optional: true
          - name: throttled
            number: 7
            label: LABEL_REPEATED
            type: TYPE_STRING
            jsonName: throttled
        oneofDecl:
          - name: _power_w
          - name: _temperature_c
          - name: _utilisation
          - name: _core_mhz
          - name: _memory_mhz
      - name: SyncResponse
        field:
          - name: decisions
            number: 1
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.agent.v1.Decision
            jsonName: decisions
      - name: Decision
        field:
          - name: uuid
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: uuid
          - name: setting
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.agent.v1.Setting
            jsonName: setting
          - name: refusal
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: refusal
    service:
      - name: AgentService
        method:
          - name: Sync
            inputType: .phost.agent.v1.SyncRequest
            outputType: .phost.agent.v1.SyncResponse
    options:
      goPackage: github.com/phost-project/phost/abi/agent
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/clock.proto
    package: phost.policy.v1
    messageType:
      - name: Card
        field:
          - name: uuid
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: uuid
          - name: name
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: core_mhz
            number: 3
            label: LABEL_REPEATED
            type: TYPE_UINT32
            jsonName: coreMhz
          - name: memory_mhz
            number: 4
            label: LABEL_REPEATED
            type: TYPE_UINT32
            jsonName: memoryMhz
          - name: power_limit_w
            number: 5
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: powerLimitW
          - name: min_power_limit_w
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: minPowerLimitW
          - name: max_power_limit_w
            number: 7
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: maxPowerLimitW
          - name: saved_latency_seconds
            number: 8
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: savedLatencySeconds
          - name: saved_power_w
            number: 9
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: savedPowerW
      - name: ClockSetting
        field:
          - name: core_mhz
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: coreMhz
          - name: memory_mhz
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: memoryMhz
          - name: power_limit_w
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: powerLimitW
      - name: ClockRequest
        field:
          - name: setting
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.ClockSetting
            jsonName: setting
          - name: chosen_by
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: chosenBy
          - name: power_w
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: powerW
          - name: temperature_c
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: temperatureC
          - name: utilisation
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: utilisation
          - name: core_mhz
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: coreMhz
          - name: memory_mhz
            number: 7
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: memoryMhz
          - name: throttled
            number: 8
            label: LABEL_REPEATED
            type: TYPE_STRING
            jsonName: throttled
          - name: age_seconds
            number: 9
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: ageSeconds
          - name: max_power_w
            number: 10
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: maxPowerW
            proto3Optional: true
          - name: jobs
            number: 11
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.CardJob
            jsonName: jobs
          - name: initial_training_over
            number: 12
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: initialTrainingOver
        oneofDecl:
          - name: _max_power_w
      - name: CardJob
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: batches
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: batches
          - name: rows
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: rows
          - name: latency_seconds
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: latencySeconds
          - name: max_latency_seconds
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: maxLatencySeconds
            proto3Optional: true
        oneofDecl:
          - name: _max_latency_seconds
      - name: ClockProposal
        field:
          - name: setting
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.ClockSetting
            jsonName: setting
          - name: settled
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: settled
    options:
      goPackage: github.com/phost-project/phost/abi;abi
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/engine/place.proto
    package: phost.engine.v1
    messageType:
      - name: PlaceQuery
        field:
          - name: devices
            number: 1
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Device
            jsonName: devices
          - name: operators
            number: 2
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Operator
            jsonName: operators
          - name: edges
            number: 3
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Edge
            jsonName: edges
          - name: plan
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: plan
          - name: rows
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_INT64
            oneofIndex: 0
            jsonName: rows
            proto3Optional: true
          - name: estimated
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: estimated
        oneofDecl:
          - name: _rows
      - name: Device
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: kind
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: kind
          - name: card
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: card
      - name: Operator
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: kind
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: kind
          - name: allowed
            number: 3
            label: LABEL_REPEATED
            type: TYPE_STRING
            jsonName: allowed
          - name: seconds
            number: 4
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: seconds
      - name: Edge
        field:
          - name: from
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: from
          - name: to
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: to
          - name: seconds
            number: 3
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: seconds
          - name: forbidden
            number: 4
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Transition
            jsonName: forbidden
      - name: Transition
        field:
          - name: from
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: from
          - name: to
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: to
      - name: Placement
        field:
          - name: devices
            number: 1
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Placement.DevicesEntry
            jsonName: devices
          - name: seconds
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: seconds
            proto3Optional: true
          - name: plan
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: plan
          - name: advice
            number: 4
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Placement.AdviceEntry
            jsonName: advice
        nestedType:
          - name: DevicesEntry
            field:
              - name: key
                number: 1
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: key
              - name: value
                number: 2
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: value
            options:
              mapEntry: true
          - name: AdviceEntry
            field:
              - name: key
                number: 1
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: key
              - name: value
                number: 2
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: value
            options:
              mapEntry: true
        oneofDecl:
          - name: _seconds
      - name: PlaceReport
        field:
          - name: plan
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: plan
          - name: rows
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_INT64
            jsonName: rows
          - name: operators
            number: 3
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.OperatorRun
            jsonName: operators
          - name: edges
            number: 4
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.EdgeRun
            jsonName: edges
          - name: latency_seconds
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: latencySeconds
            proto3Optional: true
          - name: groups
            number: 6
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.GroupRun
            jsonName: groups
          - name: whole_plan
            number: 7
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.PlaceQuery
            jsonName: wholePlan
        oneofDecl:
          - name: _latency_seconds
      - name: GroupRun
        field:
          - name: operators
            number: 1
            label: LABEL_REPEATED
            type: TYPE_STRING
            jsonName: operators
          - name: seconds
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: seconds
      - name: OperatorRun
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: device
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: device
          - name: seconds
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: seconds
            proto3Optional: true
        oneofDecl:
          - name: _seconds
      - name: EdgeRun
        field:
          - name: from
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: from
          - name: to
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: to
          - name: seconds
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: seconds
    options:
      goPackage: github.com/phost-project/phost/abi/engine
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/engine/schedule.proto
    package: phost.engine.v1
    messageType:
      - name: Cluster
        field:
          - name: nodes
            number: 1
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Node
            jsonName: nodes
          - name: tasks
            number: 2
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Task
            jsonName: tasks
          - name: traffic
            number: 3
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Traffic
            jsonName: traffic
          - name: move_seconds
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: moveSeconds
            proto3Optional: true
          - name: latency_seconds
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 1
            jsonName: latencySeconds
            proto3Optional: true
          - name: held
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: held
        oneofDecl:
          - name: _move_seconds
          - name: _latency_seconds
      - name: Node
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: cpu
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: cpu
          - name: memory_mb
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: memoryMb
            proto3Optional: true
          - name: used_cpu
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 1
            jsonName: usedCpu
            proto3Optional: true
          - name: used_memory_mb
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 2
            jsonName: usedMemoryMb
            proto3Optional: true
          - name: forecast_cpu
            number: 6
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: forecastCpu
          - name: forecast_memory_mb
            number: 7
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: forecastMemoryMb
        oneofDecl:
          - name: _memory_mb
          - name: _used_cpu
          - name: _used_memory_mb
      - name: Task
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: cpu
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: cpu
            proto3Optional: true
          - name: memory_mb
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 1
            jsonName: memoryMb
            proto3Optional: true
          - name: node
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: node
          - name: operator
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: operator
        oneofDecl:
          - name: _cpu
          - name: _memory_mb
      - name: Traffic
        field:
          - name: from
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: from
          - name: to
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: to
          - name: tuples_per_second
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: tuplesPerSecond
      - name: Schedule
        field:
          - name: assignment
            number: 1
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Schedule.AssignmentEntry
            jsonName: assignment
          - name: advice
            number: 2
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Schedule.AdviceEntry
            jsonName: advice
          - name: unplaced
            number: 3
            label: LABEL_REPEATED
            type: TYPE_STRING
            jsonName: unplaced
          - name: short_cpu
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: shortCpu
          - name: short_memory_mb
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: shortMemoryMb
          - name: remote_tuples_per_second
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: remoteTuplesPerSecond
        nestedType:
          - name: AssignmentEntry
            field:
              - name: key
                number: 1
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: key
              - name: value
                number: 2
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: value
            options:
              mapEntry: true
          - name: AdviceEntry
            field:
              - name: key
                number: 1
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: key
              - name: value
                number: 2
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: value
            options:
              mapEntry: true
    options:
      goPackage: github.com/phost-project/phost/abi/engine
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/engine/engine.proto
    package: phost.engine.v1
    dependency:
      - abi/engine/place.proto
      - abi/engine/scale.proto
      - abi/engine/schedule.proto
    messageType:
      - name: AttachRequest
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
      - name: AttachResponse
        field:
          - name: job
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: job
          - name: observing
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: observing
          - name: trained_batches
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_UINT64
            jsonName: trainedBatches
          - name: idle_seconds
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: idleSeconds
      - name: DecideRequest
        field:
          - name: job
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: job
          - name: batch
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_UINT64
            jsonName: batch
          - name: time_seconds
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 1
            jsonName: timeSeconds
            proto3Optional: true
          - name: features
            number: 4
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.DecideRequest.FeaturesEntry
            jsonName: features
          - name: place
            number: 16
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.PlaceQuery
            oneofIndex: 0
            jsonName: place
          - name: scale
            number: 19
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.ScaleQuery
            oneofIndex: 0
            jsonName: scale
          - name: schedule
            number: 20
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Cluster
            oneofIndex: 0
            jsonName: schedule
        nestedType:
          - name: FeaturesEntry
            field:
              - name: key
                number: 1
                label: LABEL_OPTIONAL
                type: TYPE_STRING
                jsonName: key
              - name: value
                number: 2
                label: LABEL_OPTIONAL
                type: TYPE_DOUBLE
                jsonName: value
            options:
              mapEntry: true
        oneofDecl:
          - name: hook
          - name: _time_seconds
      - name: DecideResponse
        field:
          - name: chosen_by
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: chosenBy
          - name: reason
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: reason
          - name: exploring
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: exploring
          - name: approximate
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: approximate
          - name: observing
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: observing
          - name: place
            number: 16
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Placement
            oneofIndex: 0
            jsonName: place
          - name: scale
            number: 19
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Scaling
            oneofIndex: 0
            jsonName: scale
          - name: schedule
            number: 20
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Schedule
            oneofIndex: 0
            jsonName: schedule
        oneofDecl:
          - name: hook
      - name: ReportRequest
        field:
          - name: job
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: job
          - name: batch
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_UINT64
            jsonName: batch
          - name: time_seconds
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 1
            jsonName: timeSeconds
            proto3Optional: true
          - name: place
            number: 16
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.PlaceReport
            oneofIndex: 0
            jsonName: place
          - name: scale
            number: 19
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Load
            oneofIndex: 0
            jsonName: scale
          - name: schedule
            number: 20
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.engine.v1.Cluster
            oneofIndex: 0
            jsonName: schedule
        oneofDecl:
          - name: hook
          - name: _time_seconds
      - name: ReportResponse
        field:
          - name: repeated
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: repeated
      - name: DetachRequest
        field:
          - name: job
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: job
      - name: DetachResponse
    service:
      - name: EngineService
        method:
          - name: Attach
            inputType: .phost.engine.v1.AttachRequest
            outputType: .phost.engine.v1.AttachResponse
          - name: Decide
            inputType: .phost.engine.v1.DecideRequest
            outputType: .phost.engine.v1.DecideResponse
          - name: Report
            inputType: .phost.engine.v1.ReportRequest
            outputType: .phost.engine.v1.ReportResponse
          - name: Detach
            inputType: .phost.engine.v1.DetachRequest
            outputType: .phost.engine.v1.DetachResponse
    options:
      goPackage: github.com/phost-project/phost/abi/engine
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/model.proto
    package: phost.policy.v1
    messageType:
      - name: Model
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: features
            number: 2
            label: LABEL_REPEATED
            type: TYPE_STRING
            jsonName: features
          - name: kind
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: kind
          - name: trees
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: trees
          - name: depth
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: depth
          - name: samples
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: samples
      - name: Rows
        field:
          - name: model
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: model
          - name: values
            number: 2
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: values
          - name: targets
            number: 3
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: targets
      - name: Predictions
        field:
          - name: values
            number: 1
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: values
    options:
      goPackage: github.com/phost-project/phost/abi;abi
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/manifest.proto
    package: phost.policy.v1
    dependency:
      - abi/model.proto
    messageType:
      - name: Manifest
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: version
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: version
          - name: summary
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: summary
          - name: hooks
            number: 4
            label: LABEL_REPEATED
            type: TYPE_STRING
            jsonName: hooks
          - name: settings
            number: 5
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Setting
            jsonName: settings
          - name: models
            number: 6
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Model
            jsonName: models
      - name: Setting
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: help
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: help
          - name: bool_value
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            oneofIndex: 0
            jsonName: boolValue
          - name: int_value
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_INT64
            oneofIndex: 0
            jsonName: intValue
          - name: float_value
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: floatValue
          - name: string_value
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            oneofIndex: 0
            jsonName: stringValue
          - name: duration_ns
            number: 7
            label: LABEL_OPTIONAL
            type: TYPE_INT64
            oneofIndex: 0
            jsonName: durationNs
        oneofDecl:
          - name: value
    options:
      goPackage: github.com/phost-project/phost/abi;abi
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/place.proto
    package: phost.policy.v1
    messageType:
      - name: Plan
        field:
          - name: devices
            number: 1
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Device
            jsonName: devices
          - name: operators
            number: 2
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Operator
            jsonName: operators
          - name: edges
            number: 3
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Edge
            jsonName: edges
          - name: allowed
            number: 4
            label: LABEL_REPEATED
            type: TYPE_BOOL
            jsonName: allowed
          - name: forbidden
            number: 5
            label: LABEL_REPEATED
            type: TYPE_BOOL
            jsonName: forbidden
      - name: Device
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: kind
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: kind
          - name: card
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: card
      - name: Operator
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: kind
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: kind
      - name: Edge
        field:
          - name: from
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: from
          - name: to
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: to
      - name: PlaceRequest
        field:
          - name: rows
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_SINT64
            jsonName: rows
          - name: estimated
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: estimated
          - name: operator_seconds
            number: 3
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: operatorSeconds
          - name: edge_seconds
            number: 4
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: edgeSeconds
          - name: given
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: given
          - name: operator_samples
            number: 6
            label: LABEL_REPEATED
            type: TYPE_UINT32
            jsonName: operatorSamples
          - name: edge_samples
            number: 7
            label: LABEL_REPEATED
            type: TYPE_UINT32
            jsonName: edgeSamples
          - name: trained_batches
            number: 8
            label: LABEL_OPTIONAL
            type: TYPE_UINT64
            jsonName: trainedBatches
          - name: explored_batches
            number: 9
            label: LABEL_OPTIONAL
            type: TYPE_UINT64
            jsonName: exploredBatches
          - name: outcomes
            number: 10
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.PlaceOutcome
            jsonName: outcomes
          - name: core_mhz
            number: 11
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: coreMhz
          - name: memory_mhz
            number: 12
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: memoryMhz
          - name: power_w
            number: 13
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: powerW
          - name: max_latency_seconds
            number: 14
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: maxLatencySeconds
            proto3Optional: true
          - name: max_power_w
            number: 15
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 1
            jsonName: maxPowerW
            proto3Optional: true
          - name: no_exploring
            number: 16
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: noExploring
        oneofDecl:
          - name: _max_latency_seconds
          - name: _max_power_w
      - name: PlaceOutcome
        field:
          - name: sequence
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_UINT64
            jsonName: sequence
          - name: shape_id
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_FIXED64
            jsonName: shapeId
          - name: chosen_by
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: chosenBy
          - name: rows
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_INT64
            jsonName: rows
          - name: devices
            number: 5
            label: LABEL_REPEATED
            type: TYPE_UINT32
            jsonName: devices
          - name: operator_seconds
            number: 6
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: operatorSeconds
          - name: edge_seconds
            number: 7
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: edgeSeconds
          - name: latency_seconds
            number: 8
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: latencySeconds
          - name: groups
            number: 9
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.OperatorGroup
            jsonName: groups
      - name: OperatorGroup
        field:
          - name: operators
            number: 1
            label: LABEL_REPEATED
            type: TYPE_UINT32
            jsonName: operators
          - name: seconds
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: seconds
      - name: PlaceProposal
        field:
          - name: devices
            number: 1
            label: LABEL_REPEATED
            type: TYPE_UINT32
            jsonName: devices
    options:
      goPackage: github.com/phost-project/phost/abi;abi
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/plugin/plugin.proto
    package: phost.plugin.v1
    messageType:
      - name: CallRequest
        field:
          - name: instance
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: instance
          - name: op
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_INT32
            jsonName: op
          - name: request
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_BYTES
            jsonName: request
      - name: CallResponse
        field:
          - name: reply
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_BYTES
            jsonName: reply
    service:
      - name: PolicyService
        method:
          - name: Call
            inputType: .phost.plugin.v1.CallRequest
            outputType: .phost.plugin.v1.CallResponse
    options:
      goPackage: github.com/phost-project/phost/abi/plugin
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/scale.proto
    package: phost.policy.v1
    dependency:
      - abi/place.proto
    messageType:
      - name: Dataflow
        field:
          - name: operators
            number: 1
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Stage
            jsonName: operators
          - name: edges
            number: 2
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Edge
            jsonName: edges
      - name: Stage
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: min_parallelism
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: minParallelism
          - name: max_parallelism
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: maxParallelism
      - name: Load
        field:
          - name: offered_rate
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: offeredRate
          - name: throughput
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: throughput
          - name: backlog
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: backlog
          - name: latency_seconds
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: latencySeconds
          - name: parallelism
            number: 5
            label: LABEL_REPEATED
            type: TYPE_UINT32
            jsonName: parallelism
          - name: input_rate
            number: 6
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: inputRate
          - name: output_rate
            number: 7
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: outputRate
          - name: busy
            number: 8
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: busy
          - name: busiest
            number: 9
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: busiest
          - name: back_pressure
            number: 10
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: backPressure
      - name: ScaleRequest
        field:
          - name: load
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Load
            jsonName: load
          - name: steady
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: steady
          - name: stable_seconds
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: stableSeconds
          - name: held
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: held
          - name: max_latency_seconds
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: maxLatencySeconds
            proto3Optional: true
          - name: forecast
            number: 6
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: forecast
          - name: forecast_step_seconds
            number: 7
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: forecastStepSeconds
          - name: capacity
            number: 8
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: capacity
          - name: extrapolated
            number: 9
            label: LABEL_REPEATED
            type: TYPE_BOOL
            jsonName: extrapolated
        oneofDecl:
          - name: _max_latency_seconds
      - name: ScaleProposal
        field:
          - name: parallelism
            number: 1
            label: LABEL_REPEATED
            type: TYPE_UINT32
            jsonName: parallelism
          - name: safe_rate
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: safeRate
            proto3Optional: true
        oneofDecl:
          - name: _safe_rate
    options:
      goPackage: github.com/phost-project/phost/abi;abi
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/schedule.proto
    package: phost.policy.v1
    messageType:
      - name: Cluster
        field:
          - name: nodes
            number: 1
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Node
            jsonName: nodes
          - name: tasks
            number: 2
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Task
            jsonName: tasks
      - name: Node
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: cpu
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: cpu
          - name: memory_mb
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: memoryMb
      - name: Task
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: operator
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: operator
      - name: ScheduleRequest
        field:
          - name: nodes
            number: 1
            label: LABEL_REPEATED
            type: TYPE_SINT32
            jsonName: nodes
          - name: cpu
            number: 2
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: cpu
          - name: memory_mb
            number: 3
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: memoryMb
          - name: traffic_from
            number: 4
            label: LABEL_REPEATED
            type: TYPE_UINT32
            jsonName: trafficFrom
          - name: traffic_to
            number: 5
            label: LABEL_REPEATED
            type: TYPE_UINT32
            jsonName: trafficTo
          - name: tuples_per_second
            number: 6
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: tuplesPerSecond
          - name: used_cpu
            number: 7
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: usedCpu
          - name: used_memory_mb
            number: 8
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: usedMemoryMb
          - name: forecast_cpu
            number: 9
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: forecastCpu
          - name: forecast_memory_mb
            number: 10
            label: LABEL_REPEATED
            type: TYPE_DOUBLE
            jsonName: forecastMemoryMb
          - name: forecast_step_seconds
            number: 11
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: forecastStepSeconds
          - name: move_seconds
            number: 12
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: moveSeconds
          - name: max_moves
            number: 13
            label: LABEL_OPTIONAL
            type: TYPE_UINT32
            jsonName: maxMoves
          - name: stable_seconds
            number: 14
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: stableSeconds
          - name: latency_seconds
            number: 15
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: latencySeconds
      - name: ScheduleProposal
        field:
          - name: nodes
            number: 1
            label: LABEL_REPEATED
            type: TYPE_SINT32
            jsonName: nodes
    options:
      goPackage: github.com/phost-project/phost/abi;abi
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/train.proto
    package: phost.policy.v1
    messageType:
      - name: TrainRequest
        field:
          - name: training
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: training
          - name: loss
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: loss
          - name: latency_seconds
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: latencySeconds
          - name: rows
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_INT64
            jsonName: rows
          - name: max_latency_seconds
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 0
            jsonName: maxLatencySeconds
            proto3Optional: true
          - name: max_power_w
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            oneofIndex: 1
            jsonName: maxPowerW
            proto3Optional: true
          - name: initial_training_over
            number: 7
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: initialTrainingOver
          - name: clocks_settled
            number: 8
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: clocksSettled
        oneofDecl:
          - name: _max_latency_seconds
          - name: _max_power_w
      - name: TrainProposal
        field:
          - name: pause
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: pause
    options:
      goPackage: github.com/phost-project/phost/abi;abi
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
  - name: abi/policy.proto
    package: phost.policy.v1
    dependency:
      - abi/clock.proto
      - abi/manifest.proto
      - abi/model.proto
      - abi/place.proto
      - abi/scale.proto
      - abi/schedule.proto
      - abi/train.proto
    messageType:
      - name: Request
        field:
          - name: sequence
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_UINT64
            jsonName: sequence
          - name: time_ns
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_INT64
            jsonName: timeNs
          - name: seed
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_FIXED64
            jsonName: seed
          - name: shape_id
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_FIXED64
            jsonName: shapeId
          - name: shape
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Shape
            jsonName: shape
          - name: features
            number: 6
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Feature
            jsonName: features
          - name: notes
            number: 7
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Note
            jsonName: notes
          - name: settings
            number: 8
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Setting
            jsonName: settings
          - name: state
            number: 9
            label: LABEL_OPTIONAL
            type: TYPE_BYTES
            jsonName: state
          - name: predictions
            number: 10
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Predictions
            jsonName: predictions
          - name: place
            number: 16
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.PlaceRequest
            jsonName: place
          - name: clock
            number: 17
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.ClockRequest
            jsonName: clock
          - name: train
            number: 18
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.TrainRequest
            jsonName: train
          - name: scale
            number: 19
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.ScaleRequest
            jsonName: scale
          - name: schedule
            number: 20
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.ScheduleRequest
            jsonName: schedule
      - name: Shape
        field:
          - name: place
            number: 16
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Plan
            jsonName: place
          - name: clock
            number: 17
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Card
            jsonName: clock
          - name: scale
            number: 19
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Dataflow
            jsonName: scale
          - name: schedule
            number: 20
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Cluster
            jsonName: schedule
      - name: Feature
        field:
          - name: name
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: name
          - name: value
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_DOUBLE
            jsonName: value
      - name: Note
        field:
          - name: hook
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_ENUM
            typeName: .phost.policy.v1.Op
            jsonName: hook
          - name: data
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_BYTES
            jsonName: data
      - name: Reply
        field:
          - name: status
            number: 1
            label: LABEL_OPTIONAL
            type: TYPE_ENUM
            typeName: .phost.policy.v1.Status
            jsonName: status
          - name: error
            number: 2
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: error
          - name: stack
            number: 3
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: stack
          - name: reason
            number: 4
            label: LABEL_OPTIONAL
            type: TYPE_STRING
            jsonName: reason
          - name: exploring
            number: 5
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: exploring
          - name: approximate
            number: 6
            label: LABEL_OPTIONAL
            type: TYPE_BOOL
            jsonName: approximate
          - name: note
            number: 7
            label: LABEL_OPTIONAL
            type: TYPE_BYTES
            oneofIndex: 0
            jsonName: note
            proto3Optional: true
          - name: manifest
            number: 8
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Manifest
            jsonName: manifest
          - name: state
            number: 9
            label: LABEL_OPTIONAL
            type: TYPE_BYTES
            jsonName: state
          - name: samples
            number: 10
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Rows
            jsonName: samples
          - name: queries
            number: 11
            label: LABEL_REPEATED
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.Rows
            jsonName: queries
          - name: place
            number: 16
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.PlaceProposal
            jsonName: place
          - name: clock
            number: 17
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.ClockProposal
            jsonName: clock
          - name: train
            number: 18
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.TrainProposal
            jsonName: train
          - name: scale
            number: 19
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.ScaleProposal
            jsonName: scale
          - name: schedule
            number: 20
            label: LABEL_OPTIONAL
            type: TYPE_MESSAGE
            typeName: .phost.policy.v1.ScheduleProposal
            jsonName: schedule
        oneofDecl:
          - name: _note
    enumType:
      - name: Op
        value:
          - name: OP_UNSPECIFIED
            number: 0
          - name: OP_DESCRIBE
            number: 1
          - name: OP_CONFIGURE
            number: 2
          - name: OP_SAVE
            number: 3
          - name: OP_LOAD
            number: 4
          - name: OP_PLACE
            number: 16
          - name: OP_CLOCK
            number: 17
          - name: OP_TRAIN
            number: 18
          - name: OP_SCALE
            number: 19
          - name: OP_SCHEDULE
            number: 20
      - name: Status
        value:
          - name: STATUS_OK
            number: 0
          - name: STATUS_UNSUPPORTED
            number: 1
          - name: STATUS_FAILED
            number: 2
    options:
      goPackage: github.com/phost-project/phost/abi;abi
    syntax: proto3
    bufExtension:
      isImport: false
      isSyntaxUnspecified: false
