package phost.client;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializationContext;
import com.google.gson.JsonSerializer;
import com.google.gson.Strictness;
import java.lang.reflect.Type;
import java.util.List;

/** Turns records into the API's JSON, and back. */
final class Json {
  private static final Gson GSON =
      new GsonBuilder()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .setStrictness(Strictness.STRICT)
          .disableHtmlEscaping()
          .registerTypeHierarchyAdapter(List.class, (JsonSerializer<List<?>>) Json::list)
          .create();

  private Json() {}

  /** Leaves out an empty list, since the host refuses {@code "allowed": []}. */
  private static JsonElement list(List<?> list, Type type, JsonSerializationContext context) {
    JsonArray array = new JsonArray(list.size());
    list.forEach(item -> array.add(context.serialize(item)));
    return list.isEmpty() ? JsonNull.INSTANCE : array;
  }

  static JsonObject encode(Object message) throws BadInputException {
    try {
      return GSON.toJsonTree(message).getAsJsonObject();
    } catch (IllegalArgumentException e) {
      throw new BadInputException("a number in the request is NaN or infinite; leave it out");
    }
  }

  static String print(JsonObject json) {
    return GSON.toJson(json);
  }

  static <T> T decode(JsonElement json, Class<T> type) throws UnavailableException {
    if (json == null || !json.isJsonObject()) {
      throw garbled("it has no " + type.getSimpleName());
    }
    try {
      return GSON.fromJson(json, type);
    } catch (RuntimeException e) {
      throw garbled("its " + type.getSimpleName() + " is malformed");
    }
  }

  /** Returns null if the text is not one JSON object. */
  static JsonObject parse(String text) {
    try {
      return GSON.fromJson(text, JsonObject.class);
    } catch (RuntimeException e) {
      return null;
    }
  }

  /** Returns a field's value, or "" if that is not a string. */
  static String string(JsonObject json, String key) {
    JsonElement value = json == null ? null : json.get(key);
    return value instanceof JsonPrimitive plain && plain.isString() ? plain.getAsString() : "";
  }

  static UnavailableException garbled(String how) {
    return new UnavailableException("internal", "the answer is garbled: " + how);
  }
}
