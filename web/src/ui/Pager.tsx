import { Button } from "./Button";
import { defineStrings } from "./i18n";

const t = defineStrings({
  en: { first: "First page", next: "Next page" },
  zh: { first: "第一页", next: "下一页" },
});

type Cursor = string | number | null;

/** The way through a list that is paged by a cursor. `onTurn` gets null for the first page. */
export function Pager(props: { cursor?: Cursor; next?: Cursor; onTurn: (to: Cursor) => void }) {
  const { cursor, next } = props;
  const turnTo = (to: Cursor) => {
    props.onTurn(to);
    document.querySelector("main")?.scrollTo(0, 0);
  };
  return (
    <div class="row">
      {cursor && <Button onClick={() => turnTo(null)}>{t("first")}</Button>}
      <span class="spacer" />
      {next && <Button onClick={() => turnTo(next)}>{t("next")}</Button>}
    </div>
  );
}
