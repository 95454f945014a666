package phost.client;

import com.google.gson.JsonObject;
import java.util.LinkedHashMap;
import java.util.Map;

/** Names a job's plans by the ids that the host gave them, while it knows those. */
final class Plans {
  /** As many as the host keeps. */
  private static final int KEPT = 32;

  private final Map<Plan, String> ids = new LinkedHashMap<>(KEPT, 0.75f, true);

  /** Encodes any hook's query or report. Only those of the place hook hold a plan. */
  JsonObject encode(Object message, boolean whole) throws BadInputException {
    if (message instanceof PlaceQuery query) {
      String id = whole ? null : recall(query.plan());
      JsonObject json = id == null ? Json.encode(query.plan()) : new JsonObject();
      if (id != null) {
        json.addProperty("plan", id);
      }
      json.addProperty("rows", query.rows());
      json.addProperty("estimated", query.estimated());
      return json;
    }
    JsonObject json = Json.encode(message);
    if (message instanceof PlaceReport report) {
      String id = whole ? null : recall(report.plan());
      if (id == null) {
        json.add("whole_plan", json.remove("plan"));
      } else {
        json.addProperty("plan", id);
      }
    }
    return json;
  }

  /** Notes the id in a decision, having checked that an engine could act on it. */
  void accept(Query<?> query, Decision<?> decision) throws UnavailableException {
    if (query instanceof PlaceQuery asked && decision.answer() instanceof Placement placement) {
      check(asked.plan(), placement.devices(), decision.observing());
      if (placement.plan() != null && !placement.plan().isEmpty()) {
        remember(asked.plan(), placement.plan());
      }
    }
  }

  private static void check(Plan plan, Map<String, String> devices, boolean observing)
      throws UnavailableException {
    if (devices.size() != (observing ? 0 : plan.operators().size())) {
      throw Json.garbled("it places " + devices.size() + " operators");
    }
    if (observing) {
      return;
    }
    for (Plan.Operator operator : plan.operators()) {
      String device = devices.get(operator.name());
      boolean known =
          device != null && plan.devices().stream().anyMatch(d -> device.equals(d.name()));
      if (!known || !operator.allowed().isEmpty() && !operator.allowed().contains(device)) {
        throw Json.garbled("it gives " + operator.name() + " no device that is allowed");
      }
    }
  }

  private synchronized String recall(Plan plan) {
    return ids.get(plan);
  }

  private synchronized void remember(Plan plan, String id) {
    ids.put(plan, id);
    if (ids.size() > KEPT) {
      ids.remove(ids.keySet().iterator().next());
    }
  }
}
