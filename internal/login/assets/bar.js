// The dashboard's page shows a refusal only as "an unexpected error". This shows the reason in the bar, and goes to
// the login when the session has ended.
{
  const fetchOfBrowser = window.fetch.bind(window);
  const say = (text) => { document.getElementById("login-problem").textContent = text; };
  window.fetch = async (...request) => {
    const response = await fetchOfBrowser(...request);
    if (response.status === 401) {
      location.assign("/login?next=" + encodeURIComponent(location.pathname + location.search));
    } else if (response.status === 403) {
      response.clone().json().then((refusal) => say(refusal.message));
    }
    return response;
  };
  window.addEventListener("click", () => say(""), true);
}
