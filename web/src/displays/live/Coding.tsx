import { useMemo } from "preact/hooks";
import type { Api } from "../../api/types";
import { useStore } from "../../state/store";
import { CodingTrace } from "../CodingTrace";
import type { DisplayProps } from "../stage";
import { Controls, Start } from "./Controls";
import { Arriving, useFollowing } from "./parts";
import { type LiveSession, useSession } from "./session";
import { t } from "./strings";

type Props = DisplayProps<Api["LiveCodingDisplay"]>;

export function LiveCoding(props: Props) {
  const session = useSession(props.view.key);
  if (!session) return <CodingTrace {...props} />;
  if (session.value.live.status === "new") return <Start session={session} />;
  return (
    <div class="live">
      <Feed {...props} session={session} />
      <Controls session={session} />
    </div>
  );
}

function Feed({ session, ...props }: Props & { session: LiveSession }) {
  const view = useMemo(() => {
    const steps = props.view.steps?.map((step) =>
      step.type === "observation" && step.code?.patch ? { ...step, speaker: t("finalDiff") } : step,
    );
    return { ...props.view, steps };
  }, [props.view]);
  return (
    <div ref={useFollowing(true)}>
      <CodingTrace {...props} view={view} />
      <Thinking session={session} />
    </div>
  );
}

function Thinking({ session }: { session: LiveSession }) {
  const { live, partial } = useStore(session);
  return live.status === "running" ? <Arriving text={partial} /> : null;
}
