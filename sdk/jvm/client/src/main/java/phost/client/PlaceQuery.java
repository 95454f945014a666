package phost.client;

import java.util.Objects;

/**
 * Asks where a plan's operators should run. The client sends the plan's id when it has one.
 *
 * @param rows the batch's size
 * @param estimated the size is a guess, and the report will have the real one
 */
public record PlaceQuery(Plan plan, long rows, boolean estimated) implements Query<Placement> {
  public PlaceQuery {
    Objects.requireNonNull(plan, "plan");
  }

  @Override
  public String hook() {
    return "place";
  }

  @Override
  public Class<Placement> answerType() {
    return Placement.class;
  }
}
